// Right programs that share memory without an order, or leave some unwritten. See races.h.
#include "gpu/races.h"

// ---- Parts of one buffer

CASE(halves_by_pointer)
{
    float *x = filled(0);
    cudaStream_t a = new_stream();
    cudaStream_t b = new_stream();
    for (int i = 0; i < 5; i++) {
        add<<<blocks, threads, 0, a>>>(x, 1, half_count);
        add<<<blocks, threads, 0, b>>>(x + half_count, 2, half_count);
    }
    expect(x, 5, half_count);
    expect(x + half_count, 10, half_count);
}

template <class Value>
static __global__ void increment_every(Value *values, int first, int stride)
{
    values[first + thread_index() * stride]++;
}

CASE(halves_by_offset)
{
    float *x = filled(0);
    cudaStream_t a = new_stream();
    cudaStream_t b = new_stream();
    increment_every<<<blocks / 2, threads, 0, a>>>(x, 0, 1);
    increment_every<<<blocks / 2, threads, 0, b>>>(x, half_count, 1);
    expect(x, 1);
}

static __global__ void increment_from(float *values, const int *first)
{
    values[*first + thread_index()]++;
}

CASE(halves_by_an_offset_in_memory)
{
    float *x = filled(0);
    int *const firsts = uploaded<int>({0, half_count});
    cudaStream_t a = new_stream();
    cudaStream_t b = new_stream();
    increment_from<<<blocks / 2, threads, 0, a>>>(x, firsts);
    increment_from<<<blocks / 2, threads, 0, b>>>(x, firsts + 1);
    expect(x, 1);
}

CASE(chunks_through_four_streams)
{
    const int chunk = count / 4;
    float *host = pinned(1);
    float *x = unwritten();
    for (int first = 0; first < count; first += chunk) {
        cudaStream_t a = new_stream();
        OK(cudaMemcpyAsync(x + first, host + first, bytes / 4, to_device, a));
        increment_every<<<blocks / 4, threads, 0, a>>>(x, first, 1);
        OK(cudaMemcpyAsync(host + first, x + first, bytes / 4, to_host, a));
    }
    expect(host, 2);
}

CASE(memset_and_kernel_meet_inside_a_word)
{
    const int cleared = 1001;
    auto *const x = filled<signed char>(-1, cleared + threads);
    cudaStream_t a = new_stream();
    cudaStream_t b = new_stream();
    OK(cudaMemsetAsync(x, 0, cleared, a));
    increment_every<<<1, threads, 0, b>>>(x, cleared, 1);
    expect(x, 0, cleared + threads);
}

template <class Value>
static void interleave()
{
    auto *const x = filled<Value>(0);
    cudaStream_t a = new_stream();
    cudaStream_t b = new_stream();
    increment_every<<<blocks / 2, threads, 0, a>>>(x, 0, 2);
    increment_every<<<blocks / 2, threads, 0, b>>>(x, 1, 2);
    expect(x, 1);
}

CASE(interleaved_floats)
{
    interleave<float>();
}

CASE(interleaved_bytes)
{
    interleave<char>();
}

CASE(interleaved_rows_of_copies)
{
    const size_t pitch = threads * sizeof(float);
    float *host = pinned(1);
    float *x = unwritten();
    for (float *tile : {x, x + threads / 2})
        OK(cudaMemcpy2DAsync(tile, pitch, host, pitch, pitch / 2, blocks, to_device, new_stream()));
    expect(x, 1);
}

struct fields {
    float *position;
    float *velocity;
};

static __global__ void advance(fields state, bool moves)
{
    (moves ? state.position : state.velocity)[thread_index()]++;
}

CASE(one_struct_and_different_members)
{
    const fields state = {filled(0), filled(1)};
    advance<<<blocks, threads, 0, new_stream()>>>(state, true);
    advance<<<blocks, threads, 0, new_stream()>>>(state, false);
    expect(state.position, 1);
    expect(state.velocity, 2);
}

CASE(halves_in_branches_of_a_graph)
{
    float *x = filled(0);
    cudaStream_t a = new_stream();
    cudaStream_t b = new_stream();
    begin_capture(a);
    wait_for(b, a);
    increment_every<<<blocks / 2, threads, 0, a>>>(x, 0, 1);
    increment_every<<<blocks / 2, threads, 0, b>>>(x, half_count, 1);
    wait_for(a, b);
    cudaGraphExec_t step = instantiate(end_capture(a));
    for (int i = 0; i < 3; i++)
        OK(cudaGraphLaunch(step, a));
    expect(x, 3);
}

// ---- Shared reads and atomics

CASE(shared_reads)
{
    float *host = pinned(0);
    float *x = filled(1);
    float *y = unwritten();
    float *z = unwritten();
    twice<<<blocks, threads, 0, new_stream()>>>(y, x);
    twice<<<blocks, threads, 0, new_stream()>>>(z, x);
    OK(cudaMemcpyAsync(host, x, bytes, to_host, new_stream()));
    expect(y, 2);
    expect(z, 2);
    expect(host, 1);
}

CASE(shared_reads_beside_the_outputs)
{
    float *arena = filled(1, size_t{3} * count);
    float *y = arena + count;
    twice<<<blocks, threads, 0, new_stream()>>>(y, arena);
    twice<<<blocks, threads, 0, new_stream()>>>(y + count, arena);
    expect(y, 2, size_t{2} * count);
}

CASE(host_reads_what_the_gpu_reads)
{
    float *source = pinned(1);
    float *input = managed(2);
    float *x = unwritten();
    float *y = unwritten();
    cudaStream_t a = new_stream();
    OK(cudaMemcpyAsync(x, source, bytes, to_device, a));
    twice<<<blocks, threads, 0, a>>>(y, input);
    expect_on_host(source, 1);
    expect_on_host(input, 2);
    expect(x, 1);
    expect(y, 4);
}

// The rounding of the sum depends on the order.
CASE(float_atomics)
{
    float *x = filled(0.1);
    float *y = filled(0.7);
    float *total = filled(0, 1);
    sum_into<<<1, threads, 0, new_stream()>>>(total, x);
    sum_into<<<1, threads, 0, new_stream()>>>(total, y);
    expect_value(static_cast<int>(downloaded(total, 1)[0]), 204);
}

static __global__ void append(float *list, int *length, float value)
{
    list[atomicAdd(length, 1)] = value;
}

// Which kernel gets which slot depends on the order, and any order is right.
CASE(slots_claimed_by_atomics)
{
    float *list = unwritten();
    int *const length = filled<int>(0, 1);
    append<<<blocks / 2, threads, 0, new_stream()>>>(list, length, 1);
    append<<<blocks / 2, threads, 0, new_stream()>>>(list, length, 2);
    std::vector<float> sorted = downloaded(list);
    std::sort(sorted.begin(), sorted.end());
    expect_on_host(sorted.data(), 1, half_count);
    expect_on_host(sorted.data() + half_count, 2, half_count);
}

static __global__ void fill_and_count(float *out, int *calls)
{
    out[thread_index()] = 1;
    atomicAdd(calls, 1);
}

CASE(atomics_beside_plain_stores)
{
    float *x = unwritten();
    int *const calls = filled<int>(0, 1);
    fill_and_count<<<blocks / 2, threads, 0, new_stream()>>>(x, calls);
    fill_and_count<<<blocks / 2, threads, 0, new_stream()>>>(x + half_count, calls);
    expect(x, 1);
    expect(calls, count, 1);
}

// ---- The host beside the GPU

CASE(pageable_source_changed_at_once)
{
    std::vector<float> host(count, 1);
    float *x = unwritten();
    OK(cudaMemcpyAsync(x, host.data(), bytes, to_device, new_stream()));
    std::fill(host.begin(), host.end(), 9);
    expect(x, 1);
}

CASE(pageable_download_read_at_once)
{
    std::vector<float> host(count);
    float *x = unwritten();
    cudaStream_t a = new_stream();
    fill<<<blocks, threads, 0, a>>>(x, 1);
    OK(cudaMemcpyAsync(host.data(), x, bytes, to_host, a));
    expect_on_host(host.data(), 1);
}

// The GPU has the first `used` elements. The host works right behind them, in the same page.
constexpr int used = 100;

static void use_the_rest(float *values)
{
    std::fill_n(values + used, used, 7.F);
    let_time_pass();
    expect_on_host(values + used, 7, used);
}

CASE(rest_of_a_page_of_a_download)
{
    float *host = pinned(0);
    float *x = filled(1);
    OK(cudaMemcpyAsync(host, x, used * sizeof(float), to_host, new_stream()));
    use_the_rest(host);
    expect(host, 1, used);
}

CASE(rest_of_a_page_of_an_upload)
{
    float *host = registered(1);
    float *x = unwritten();
    OK(cudaMemcpyAsync(x, host, used * sizeof(float), to_device, new_stream()));
    use_the_rest(host);
    expect(x, 1, used);
}

CASE(rest_of_a_page_of_managed_memory)
{
    float *x = managed(0);
    add<<<1, threads>>>(x, 1, used);
    use_the_rest(x);
    expect(x, 1, used);
}

CASE(rest_of_a_page_of_a_mapped_input)
{
    float *x = pinned(1);
    float *y = unwritten();
    twice<<<1, threads>>>(y, x, used);
    use_the_rest(x);
    expect(y, 2, used);
}

// The system reads these bytes, so a protected page would fail the call.
CASE(rest_of_a_page_in_a_system_call)
{
    int ends[2];
    float *host = pinned(7);
    float *x = filled(1);
    const ssize_t size = used * sizeof(float);
    OK(pipe(ends));
    OK(cudaMemcpyAsync(host, x, size, to_host, new_stream()));
    OK(write(ends[1], host + used, size) != size);
    OK(read(ends[0], host + used + used, size) != size);
    expect(host, 1, used);
}

// ---- Memory that stays unwritten

static __global__ void blend(float *out, const float *in, float beta)
{
    const int i = thread_index();
    out[i] = beta == 0 ? in[i] : in[i] + beta * out[i];
}

CASE(output_unread_when_beta_is_zero)
{
    float *x = filled(1);
    float *y = unwritten();
    blend<<<blocks, threads>>>(y, x, 0);
    blend<<<blocks, threads>>>(y, x, 2);
    expect(y, 3);
}

CASE(spare_room)
{
    float *x = unwritten();
    float *y = unwritten();
    fill<<<blocks, threads>>>(x, 1, used);
    twice<<<blocks, threads>>>(y, x, used);
    expect(y, 2, used);
}

CASE(spare_room_downloaded)
{
    float *x = unwritten();
    fill<<<blocks, threads>>>(x, 1, used);
    expect_on_host(downloaded(x).data(), 1, used);
}

// The kernel's bound is the capacity, and the grid covers only what is in use.
CASE(spare_room_beyond_the_grid)
{
    float *x = unwritten();
    fill<<<blocks / 4, threads>>>(x, 1);
    const std::vector<float> whole = downloaded(x);
    expect_on_host(std::vector<float>(whole).data(), 1, count / 4);
    expect_on_host(downloaded(x).data(), 1, count / 4);
}

CASE(spare_room_computed_and_downloaded)
{
    float *host = pinned(0);
    float *x = unwritten();
    float *y = unwritten();
    fill<<<blocks, threads>>>(x, 1, used);
    twice<<<blocks, threads>>>(y, x);
    OK(cudaMemcpy(host, y, bytes, to_host));
    expect_on_host(host, 2, used);
    const std::vector<float> whole = downloaded(y);
    expect_on_host(whole.data(), 2, used);
    OK(cudaMemcpy(x, whole.data(), bytes, to_device));
    std::vector<float> to_pin = downloaded(y);
    OK(cudaHostRegister(to_pin.data(), bytes, cudaHostRegisterDefault));
    OK(cudaHostUnregister(to_pin.data()));
}

CASE(warm_up_on_fresh_managed_memory)
{
    void *memory = nullptr;
    OK(cudaMallocManaged(&memory, bytes));
    auto *const y = static_cast<float *>(memory);
    twice<<<blocks, threads>>>(y, unwritten());
    fill<<<blocks, threads>>>(y, 1);
#if CUDART_VERSION >= 13000
    OK(cudaMemPrefetchAsync(y, bytes, {cudaMemLocationTypeHost, 0}, 0));
#endif
    OK(cudaDeviceSynchronize());
    expect_on_host(y, 1);
}

CASE(spare_room_copied_as_a_buffer_grows)
{
    float *x = unwritten(half_count);
    float *larger = unwritten();
    fill<<<blocks, threads>>>(x, 1, used);
    OK(cudaMemcpy(larger, x, bytes / 2, on_device));
    OK(cudaFree(x));
    add<<<blocks, threads>>>(larger, 1, used);
    expect(larger, 2, used);
}

// The kernel works on whole blocks, and the results for the padding are never used.
CASE(spare_room_computed_and_ignored)
{
    float *x = unwritten(threads);
    float *y = unwritten(threads);
    fill<<<1, threads>>>(x, 1, used);
    twice<<<1, threads>>>(y, x);
    expect(y, 2, used);
}

CASE(warm_up_on_fresh_memory)
{
    float *x = unwritten();
    float *y = unwritten();
    twice<<<blocks, threads>>>(y, x);
    OK(cudaDeviceSynchronize());
    fill<<<blocks, threads>>>(x, 1);
    twice<<<blocks, threads>>>(y, x);
    expect(y, 2);
}

CASE(warm_up_with_downloads)
{
    std::vector<float> host(count);
    float *x = unwritten();
    for (int i = 0; i < 3; i++) {
        add<<<blocks, threads>>>(x, 1);
        OK(cudaMemcpy(host.data(), x, bytes, to_host));
    }
    fill<<<blocks, threads>>>(x, 1);
    expect(x, 1);
}

static __global__ void count_or_discard(int *bins)
{
    atomicAdd(&bins[thread_index() < used ? thread_index() : used], 1);
}

// The last bin only takes what is out of range.
CASE(bin_for_discarded_values)
{
    int *const bins = unwritten<int>(used + 1);
    OK(cudaMemset(bins, 0, used * sizeof(int)));
    count_or_discard<<<1, threads>>>(bins);
    expect_on_host(downloaded(bins, used + 1).data(), 1, used);
}

static __global__ void set_odd_bits(unsigned *words)
{
    const unsigned bit = 1U << threadIdx.x % 32;
    if (threadIdx.x % 2)
        atomicOr(&words[threadIdx.x / 32], bit);
    else
        atomicAnd(&words[threadIdx.x / 32], ~bit);
}

CASE(every_bit_set_or_cleared)
{
    auto *const words = unwritten<unsigned>(threads / 32);
    set_odd_bits<<<1, threads>>>(words);
    expect(words, 0xaaaaaaaaU, threads / 32);
}

static __global__ void swap_through(float *out, float *scratch)
{
    const int i = thread_index();
    scratch[i] = 3;
    __syncthreads();
    out[i] = scratch[i ^ 1];
}

CASE(scratch_written_and_read_in_one_kernel)
{
    float *y = unwritten();
    swap_through<<<blocks, threads>>>(y, unwritten());
    expect(y, 3);
}

static __global__ void increment_rows(float *values, size_t stride)
{
    values[blockIdx.x * stride + threadIdx.x]++;
}

CASE(padded_pitch)
{
    const size_t width = used * sizeof(float);
    std::vector<float> host(size_t{used} * blocks, 1);
    void *x = nullptr;
    size_t pitch = 0;
    OK(cudaMallocPitch(&x, &pitch, width, blocks));
    OK(cudaMemcpy2D(x, pitch, host.data(), width, width, blocks, to_device));
    increment_rows<<<blocks, used>>>(static_cast<float *>(x), pitch / sizeof(float));
    OK(cudaMemcpy2D(host.data(), width, x, pitch, width, blocks, to_host));
    expect_on_host(host.data(), 2, host.size());
}

struct alignas(16) particle {
    char kind;
    double mass;
};

static __global__ void make_particles(particle *out)
{
    out[thread_index()].kind = 1;
    out[thread_index()].mass = 2;
}

static __global__ void copy_particles(particle *out, const particle *in)
{
    out[thread_index()] = in[thread_index()];
}

CASE(padded_structs)
{
    auto *const x = unwritten<particle>();
    auto *const y = unwritten<particle>();
    make_particles<<<blocks, threads>>>(x);
    copy_particles<<<blocks, threads>>>(y, x);
    for (const particle &each : downloaded(y)) {
        expect_on_host(&each.kind, 1, 1);
        expect_on_host(&each.mass, 2, 1);
    }
}

// Whatever pattern marks fresh memory, a program may write that very value.
CASE(every_byte_value_written)
{
    auto *const x = unwritten<unsigned char>(threads);
    for (int value = 0; value < 256; value++) {
        OK(cudaMemset(x, value, threads));
        increment_every<<<1, threads>>>(x, 0, 1);
        expect(x, (value + 1) % 256, threads);
    }
}

int main(int argc, char **argv)
{
    return run_chosen_case(argc, argv);
}
