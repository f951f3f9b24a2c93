// Two pieces of the GPU's work that nothing orders. See races.h.
#include "gpu/races.h"

#include <thread>

// ---- Kernels

CASE(read_after_write)
{
    float *x = filled(0);
    float *y = filled(0);
    cudaStream_t a = new_stream();
    cudaStream_t b = new_stream();
    fill<<<blocks, threads, 0, a>>>(x, 1); // line: first
    wait_if_fixed(b, a);
    twice<<<blocks, threads, 0, b>>>(y, x); // line: second
    expect(y, 2);
}

CASE(write_after_read)
{
    float *x = filled(1);
    float *y = filled(0);
    cudaStream_t a = new_stream();
    cudaStream_t b = new_stream();
    twice<<<blocks, threads, 0, a>>>(y, x); // line: first
    wait_if_fixed(b, a);
    fill<<<blocks, threads, 0, b>>>(x, 5); // line: second
    expect(y, 2);
}

CASE(write_after_write)
{
    float *x = filled(0);
    cudaStream_t a = new_stream();
    cudaStream_t b = new_stream();
    fill<<<blocks, threads, 0, a>>>(x, 1); // line: first
    wait_if_fixed(b, a);
    fill<<<blocks, threads, 0, b>>>(x, 2); // line: second
    expect(x, 2);
}

// Either order gives the same sum. Only an overlap in time loses an update.
CASE(two_stream_sum)
{
    float *energy = filled(0);
    cudaStream_t a = new_stream();
    cudaStream_t b = new_stream();
    add<<<blocks, threads, 0, a>>>(energy, 1); // line: first
    wait_if_fixed(b, a);
    add<<<blocks, threads, 0, b>>>(energy, 1); // line: second
    expect(energy, 2);
}

// Both wait for the legacy stream, but not for each other.
CASE(two_blocking_streams)
{
    float *x = filled(0);
    float *y = filled(0);
    cudaStream_t a = blocking_stream();
    cudaStream_t b = blocking_stream();
    fill<<<blocks, threads, 0, a>>>(x, 1); // line: first
    wait_if_fixed(b, a);
    twice<<<blocks, threads, 0, b>>>(y, x); // line: second
    expect(y, 2);
}

static __global__ void fill_slowly(float *out, float value)
{
    spend_cycles(20000000);
    out[thread_index()] = value;
}

// The timing is unlucky here, so the numbers are wrong.
CASE(reader_overtakes_writer)
{
    float *x = filled(0);
    float *y = filled(0);
    cudaStream_t a = new_stream();
    cudaStream_t b = new_stream();
    load_kernel(twice);
    fill_slowly<<<1, threads, 0, a>>>(x, 1); // line: first
    if (fixed)
        wait_for(b, a);
    twice<<<1, threads, 0, b>>>(y, x); // line: second
    expect(y, 2, threads);
}

CASE(atomic_sum_read_early)
{
    float *x = filled(1);
    float *total = filled(0, 1);
    float *y = filled(0, 1);
    cudaStream_t a = new_stream();
    cudaStream_t b = new_stream();
    sum_into<<<blocks, threads, 0, a>>>(total, x); // line: first
    wait_if_fixed(b, a);
    twice<<<1, 1, 0, b>>>(y, total); // line: second
    expect(y, 2 * count, 1);
}

struct view {
    int length;
    float *data;
};

struct operands {
    char tag;
    view in;
    float factor;
    view out;
};

static __global__ void scale_view(operands job)
{
    const int i = thread_index();
    if (i < job.out.length)
        job.out.data[i] = job.factor * job.in.data[i];
}

CASE(pointers_in_structs)
{
    const view x = {count, filled(1)};
    const view y = {count, filled(0)};
    const view z = {count, filled(0)};
    cudaStream_t a = new_stream();
    cudaStream_t b = new_stream();
    scale_view<<<blocks, threads, 0, a>>>({'a', x, 2, y}); // line: first
    wait_if_fixed(b, a);
    scale_view<<<blocks, threads, 0, b>>>({'b', y, 3, z}); // line: second
    expect(z.data, 6);
}

static __global__ void add_rows(float *out, float *const *rows)
{
    const int i = thread_index();
    out[i] = rows[0][i] + rows[1][i];
}

CASE(pointers_in_a_table)
{
    float *x = filled(0);
    float *y = filled(0);
    float **const rows = uploaded<float *>({filled(1), x});
    cudaStream_t a = new_stream();
    cudaStream_t b = new_stream();
    fill<<<blocks, threads, 0, a>>>(x, 2); // line: first
    wait_if_fixed(b, a);
    add_rows<<<blocks, threads, 0, b>>>(y, rows); // line: second
    expect(y, 3);
}

static __device__ float step_size;

static __global__ void set_step_size(float value)
{
    step_size = value;
}

static __global__ void take_step(float *values)
{
    values[thread_index()] += step_size;
}

CASE(device_variable)
{
    float *x = filled(0);
    cudaStream_t a = new_stream();
    cudaStream_t b = new_stream();
    set_step_size<<<1, 1, 0, a>>>(3); // line: first
    wait_if_fixed(b, a);
    take_step<<<blocks, threads, 0, b>>>(x); // line: second
    expect(x, 3);
}

static __global__ void take_right_neighbour(float *out, const float *in)
{
    const int i = thread_index();
    out[i] = in[i + 1];
}

// Each stream has its half, but the stencil reads one element of the other's.
CASE(halo_of_one_element)
{
    float *x = filled(0);
    float *y = filled(0, half_count);
    cudaStream_t a = new_stream();
    cudaStream_t b = new_stream();
    fill<<<blocks, threads, 0, b>>>(x, 1, half_count);
    fill<<<blocks, threads, 0, a>>>(x + half_count, 1, half_count); // line: first
    wait_if_fixed(b, a);
    take_right_neighbour<<<blocks / 2, threads, 0, b>>>(y, x); // line: second
    expect(y, 1, half_count);
}

// The same pair of launches is ordered in every step but one.
CASE(one_step_of_many)
{
    float *x = filled(0);
    float *y = filled(0);
    cudaStream_t a = new_stream();
    cudaStream_t b = new_stream();
    for (int step = 1; step <= 50; step++) {
        wait_for(a, b);
        add<<<blocks, threads, 0, a>>>(x, 1); // line: first
        if (step == 50)
            wait_if_fixed(b, a);
        else
            wait_for(b, a);
        twice<<<blocks, threads, 0, b>>>(y, x); // line: second
    }
    expect(y, 100);
}

// ---- Copies, memsets and frees

CASE(kernel_before_upload)
{
    float *host = pinned(1);
    float *x = filled(0);
    float *y = filled(0);
    cudaStream_t a = new_stream();
    cudaStream_t b = new_stream();
    OK(cudaMemcpyAsync(x, host, bytes, to_device, a)); // line: first
    wait_if_fixed(b, a);
    twice<<<blocks, threads, 0, b>>>(y, x); // line: second
    expect(y, 2);
}

CASE(download_before_kernel)
{
    float *host = pinned(0);
    float *x = filled(0);
    cudaStream_t a = new_stream();
    cudaStream_t b = new_stream();
    fill<<<blocks, threads, 0, a>>>(x, 1); // line: first
    wait_if_fixed(b, a);
    OK(cudaMemcpyAsync(host, x, bytes, to_host, b)); // line: second
    expect(host, 1);
}

// cudaMemcpy does not wait for a non-blocking stream. After alpaka-group/alpaka#850.
CASE(blocking_download)
{
    std::vector<float> host(count);
    float *x = filled(0);
    cudaStream_t a = new_stream();
    fill<<<blocks, threads, 0, a>>>(x, 1); // line: first
    synchronize_if_fixed(a);
    OK(cudaMemcpy(host.data(), x, bytes, to_host)); // line: second
    expect_on_host(host.data(), 1);
}

// Within the device, cudaMemcpy does not block the host.
CASE(device_copy_still_under_way)
{
    float *x = filled(1);
    float *y = filled(0);
    cudaStream_t a = new_stream();
    OK(cudaMemcpy(y, x, bytes, on_device)); // line: first
    synchronize_if_fixed(nullptr);
    add<<<blocks, threads, 0, a>>>(y, 1); // line: second
    expect(y, 2);
}

CASE(copy_of_a_copy)
{
    float *host = pinned(1);
    float *x = filled(0);
    float *y = filled(0);
    cudaStream_t a = new_stream();
    cudaStream_t b = new_stream();
    OK(cudaMemcpyAsync(x, host, bytes, to_device, a)); // line: first
    wait_if_fixed(b, a);
    OK(cudaMemcpyAsync(y, x, bytes, on_device, b)); // line: second
    expect(y, 1);
}

CASE(tiles_share_a_column)
{
    const size_t pitch = threads * sizeof(float);
    const size_t width = pitch / 2;
    const size_t left = width + (fixed ? 0 : sizeof(float));
    float *ones = pinned(1);
    float *twos = pinned(2);
    float *x = filled(0);
    float *right = x + threads / 2;
    cudaStream_t a = new_stream();
    cudaStream_t b = new_stream();
    OK(cudaMemcpy2DAsync(x, pitch, ones, pitch, left, blocks, to_device, a)); // line: first
    let_time_pass();
    OK(cudaMemcpy2DAsync(right, pitch, twos, pitch, width, blocks, to_device, b)); // line: second
    expect(right, 2, threads / 2);
}

// A workspace is cleared on the default stream. After NVIDIA/cutlass#214.
CASE(memset_without_its_stream)
{
    float *x = filled(1);
    float *total = filled(7, 1);
    cudaStream_t a = new_stream();
    OK(cudaMemsetAsync(total, 0, sizeof(float), fixed ? a : nullptr)); // line: first
    let_time_pass();
    sum_into<<<blocks, threads, 0, a>>>(total, x); // line: second
    expect(total, count, 1);
}

// cudaMemset does not block the host. After alpaka-group/alpaka#851.
CASE(memset_still_under_way)
{
    float *x = filled(7);
    cudaStream_t a = new_stream();
    OK(cudaMemset(x, 0, bytes)); // line: first
    synchronize_if_fixed(nullptr);
    add<<<blocks, threads, 0, a>>>(x, 1); // line: second
    expect(x, 1);
}

// The next step's clearing does not wait for this step's reader. After sgl-project/sglang#26380.
CASE(cleared_while_read)
{
    float *x = filled(1);
    float *y = filled(0);
    cudaStream_t a = new_stream();
    cudaStream_t b = new_stream();
    twice<<<blocks, threads, 0, a>>>(y, x); // line: first
    wait_if_fixed(b, a);
    OK(cudaMemsetAsync(x, 0, bytes, b)); // line: second
    expect(y, 2);
}

// The kernel waits for its upload, but the upload does not wait for the buffer's last reader.
CASE(double_buffering)
{
    const int chunks = 4;
    float *const buffers[] = {filled(0), filled(0)};
    float *host = pinned(0, size_t{chunks} * count);
    float *y = filled(0, size_t{chunks} * count);
    cudaEvent_t consumed[] = {new_event(), new_event()};
    cudaStream_t a = new_stream();
    cudaStream_t b = new_stream();
    for (size_t i = 0; i < chunks; i++)
        std::fill_n(host + i * count, count, static_cast<float>(i + 1));
    for (size_t i = 0; i < chunks; i++) {
        float *x = buffers[i % 2];
        if (fixed)
            OK(cudaStreamWaitEvent(a, consumed[i % 2]));
        OK(cudaMemcpyAsync(x, host + i * count, bytes, to_device, a)); // line: second
        wait_for(b, a);
        twice<<<blocks, threads, 0, b>>>(y + i * count, x); // line: first
        OK(cudaEventRecord(consumed[i % 2], b));
        let_time_pass();
    }
    for (size_t i = 0; i < chunks; i++)
        expect(y + i * count, 2 * static_cast<double>(i + 1));
}

static __global__ void fill_from(float *out, const float *value)
{
    out[thread_index()] = *value;
}

// Launches on two streams pass their arguments through one buffer.
// After Genesis-Embodied-AI/quadrants#649.
CASE(shared_argument_buffer)
{
    float *one = pinned(1, 1);
    float *two = pinned(2, 1);
    float *x = filled(0);
    float *y = filled(0);
    float *slot = filled(0, 1);
    float *next_slot = fixed ? filled(0, 1) : slot;
    cudaStream_t a = new_stream();
    cudaStream_t b = new_stream();
    OK(cudaMemcpyAsync(slot, one, sizeof(float), to_device, a));
    fill_from<<<blocks, threads, 0, a>>>(x, slot); // line: first
    let_time_pass();
    OK(cudaMemcpyAsync(next_slot, two, sizeof(float), to_device, b)); // line: second
    fill_from<<<blocks, threads, 0, b>>>(y, next_slot);
    expect(x, 1);
    expect(y, 2);
}

CASE(freed_on_another_stream)
{
    void *memory = nullptr;
    float *y = filled(0);
    cudaStream_t a = new_stream();
    cudaStream_t b = new_stream();
    OK(cudaMallocAsync(&memory, bytes, a));
    auto *const x = static_cast<float *>(memory);
    fill<<<blocks, threads, 0, a>>>(x, 1);
    wait_for(b, a);
    twice<<<blocks, threads, 0, b>>>(y, x); // line: first
    wait_if_fixed(a, b);
    OK(cudaFreeAsync(x, a)); // line: second
    expect(y, 2);
}

// ---- Waits that are there, but wrong

CASE(wait_before_record)
{
    float *x = filled(0);
    float *y = filled(0);
    cudaStream_t a = new_stream();
    cudaStream_t b = new_stream();
    cudaEvent_t written = new_event();
    fill<<<blocks, threads, 0, a>>>(x, 1); // line: first
    if (!fixed)
        OK(cudaStreamWaitEvent(b, written));
    OK(cudaEventRecord(written, a));
    if (fixed)
        OK(cudaStreamWaitEvent(b, written));
    let_time_pass();
    twice<<<blocks, threads, 0, b>>>(y, x); // line: second
    expect(y, 2);
}

CASE(wrong_event)
{
    float *other = filled(0);
    float *x = filled(0);
    float *y = filled(0);
    cudaStream_t a = new_stream();
    cudaStream_t b = new_stream();
    cudaEvent_t other_written = new_event();
    cudaEvent_t x_written = new_event();
    fill<<<blocks, threads, 0, a>>>(other, 1);
    OK(cudaEventRecord(other_written, a));
    fill<<<blocks, threads, 0, a>>>(x, 1); // line: first
    OK(cudaEventRecord(x_written, a));
    OK(cudaStreamWaitEvent(b, fixed ? x_written : other_written));
    let_time_pass();
    twice<<<blocks, threads, 0, b>>>(y, x); // line: second
    expect(y, 2);
}

CASE(wait_in_the_wrong_direction)
{
    float *x = filled(0);
    float *y = filled(0);
    cudaStream_t a = new_stream();
    cudaStream_t b = new_stream();
    fill<<<blocks, threads, 0, a>>>(x, 1); // line: first
    wait_for(fixed ? b : a, fixed ? a : b);
    let_time_pass();
    twice<<<blocks, threads, 0, b>>>(y, x); // line: second
    expect(y, 2);
}

// The handle is the same, but each thread has its own stream.
CASE(per_thread_streams)
{
    float *x = filled(0);
    float *y = filled(0);
    fill<<<blocks, threads, 0, cudaStreamPerThread>>>(x, 1); // line: first
    synchronize_if_fixed(cudaStreamPerThread);
    std::thread([=] {
        twice<<<blocks, threads, 0, cudaStreamPerThread>>>(y, x); // line: second
        OK(cudaStreamSynchronize(cudaStreamPerThread));
    }).join();
    expect(y, 2);
}

// ---- Graphs

CASE(captured_branches)
{
    float *x = filled(0);
    float *y = filled(0);
    cudaStream_t a = new_stream();
    cudaStream_t b = new_stream();
    begin_capture(a);
    wait_for(b, a);
    fill<<<blocks, threads, 0, a>>>(x, 1); // line: first
    wait_if_fixed(b, a);
    twice<<<blocks, threads, 0, b>>>(y, x); // line: second
    wait_for(a, b);
    OK(cudaGraphLaunch(instantiate(end_capture(a)), a));
    expect(y, 2);
}

CASE(built_branches)
{
    float *x = filled(0);
    float *y = filled(0);
    float one = 1;
    int length = count;
    void *fill_arguments[] = {&x, &one, &length};
    void *twice_arguments[] = {&y, &x, &length};
    cudaKernelNodeParams writes = {};
    writes.func = reinterpret_cast<void *>(fill);
    writes.gridDim = dim3(blocks);
    writes.blockDim = dim3(threads);
    writes.kernelParams = fill_arguments;
    cudaKernelNodeParams reads = writes;
    reads.func = reinterpret_cast<void *>(twice);
    reads.kernelParams = twice_arguments;
    cudaGraph_t graph;
    cudaGraphNode_t writer;
    cudaGraphNode_t reader;
    OK(cudaGraphCreate(&graph, 0));
    OK(cudaGraphAddKernelNode(&writer, graph, nullptr, 0, &writes));            // line: first
    OK(cudaGraphAddKernelNode(&reader, graph, &writer, fixed ? 1 : 0, &reads)); // line: second
    OK(cudaGraphLaunch(instantiate(graph), new_stream()));
    expect(y, 2);
}

CASE(graph_before_its_input)
{
    float *x = filled(0);
    float *y = filled(0);
    cudaStream_t a = new_stream();
    cudaStream_t b = new_stream();
    begin_capture(b);
    twice<<<blocks, threads, 0, b>>>(y, x);
    cudaGraphExec_t step = instantiate(end_capture(b));
    fill<<<blocks, threads, 0, a>>>(x, 1); // line: first
    wait_if_fixed(b, a);
    OK(cudaGraphLaunch(step, b)); // line: second
    expect(y, 2);
}

// ---- Programmatic dependent launch

static __global__ void release_then_fill(float *out)
{
#if __CUDA_ARCH__ >= 900
    cudaTriggerProgrammaticLaunchCompletion();
#endif
    spend_cycles(2000000);
    out[thread_index()] = 1;
}

// Two kernels, since a wait that is in the code but not taken is another matter.
template <bool waits>
static __global__ void copy_early(float *out, const float *in)
{
#if __CUDA_ARCH__ >= 900
    if (waits)
        cudaGridDependencySynchronize();
#endif
    out[thread_index()] = in[thread_index()];
}

CASE(early_launch)
{
    float *x = filled(0);
    float *y = filled(0);
    auto *const consumer = fixed ? copy_early<true> : copy_early<false>;
    if (load_kernel(consumer).ptxVersion < 90)
        exit(77);
    cudaStream_t a = new_stream();
    cudaLaunchAttribute overlap = {};
    overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    overlap.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t launch = {dim3(1), dim3(threads), 0, a, &overlap, 1};
    release_then_fill<<<1, threads, 0, a>>>(x);      // line: first
    OK(cudaLaunchKernelEx(&launch, consumer, y, x)); // line: second
    expect(y, 1, threads);
}

int main(int argc, char **argv)
{
    return run_chosen_case(argc, argv);
}
