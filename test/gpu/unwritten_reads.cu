// Results that depend on device memory that nothing wrote. See races.h.
// A new process gets zeros from the driver, so most of these give the right numbers.
#include "gpu/races.h"

#include <numeric>

// After hustvl/HAIS#32.
CASE(float_atomics_without_memset)
{
    float *x = filled(1);
    float *total = unwritten(1); // line: allocated
    if (fixed)
        OK(cudaMemset(total, 0, sizeof(float)));
    sum_into<<<blocks, threads>>>(total, x); // line: reader
    expect(total, count, 1);
}

static __global__ void count_into(int *bins)
{
    atomicAdd(&bins[threadIdx.x], 1);
}

CASE(integer_atomics_without_memset)
{
    int *const bins = unwritten<int>(threads); // line: allocated
    if (fixed)
        OK(cudaMemset(bins, 0, threads * sizeof(int)));
    count_into<<<blocks, threads>>>(bins); // line: reader
    expect(bins, blocks, threads);
}

static __global__ void sum_integers(int *total, const int *in)
{
    atomicAdd(total, in[thread_index()]);
}

// No NaN shows in the sum, and the program only prints it.
CASE(integers_summed_after_a_short_memset)
{
    int *const total = filled<int>(0, 1);
    int *const x = unwritten<int>(); // line: allocated
    OK(cudaMemset(x, 0, fixed ? bytes : count));
    sum_integers<<<blocks, threads>>>(total, x); // line: reader
    printf("%d\n", downloaded(total, 1)[0]);
}

CASE(missing_upload)
{
    const std::vector<float> host(count, 0);
    float *y = filled(1);
    float *x = unwritten(); // line: allocated
    if (fixed)
        OK(cudaMemcpy(x, host.data(), bytes, to_device));
    twice<<<blocks, threads>>>(y, x); // line: reader
    expect(y, 0);
}

CASE(upload_in_elements_not_bytes)
{
    const std::vector<float> host(count, 1);
    float *y = filled(0);
    float *x = unwritten(); // line: allocated
    OK(cudaMemcpy(x, host.data(), fixed ? bytes : count, to_device));
    twice<<<blocks, threads>>>(y, x); // line: reader
    expect(y, 2);
}

CASE(memset_one_element_short)
{
    float *x = unwritten(); // line: allocated
    OK(cudaMemset(x, 0, fixed ? bytes : bytes - sizeof(float)));
    add<<<blocks, threads>>>(x, 1); // line: reader
    expect(x, 1);
}

CASE(grid_rounded_down)
{
    const int length = count - 100;
    float *y = filled(1, length);
    float *x = unwritten(length); // line: allocated
    fill<<<fixed ? blocks : length / threads, threads>>>(x, 0, length);
    twice<<<blocks, threads>>>(y, x, length); // line: reader
    expect(y, 0, length);
}

// No kernel reads the gap. The host does, in its copy.
CASE(gap_used_by_the_host)
{
    std::vector<float> host(count);
    float *x = unwritten(); // line: allocated
    fill<<<fixed ? blocks : blocks - 1, threads>>>(x, 0);
    OK(cudaMemcpy(host.data(), x, bytes, to_host)); // line: reader
    expect_on_host(host.data(), 0);
}

// These three only print their result, and exit with 0.
static void print_sum(const float *values, size_t length = count)
{
    printf("%g\n", std::accumulate(values, values + length, 0.0));
}

CASE(half_of_a_grid)
{
    std::vector<float> host(count);
    float *x = unwritten(); // line: allocated
    fill<<<blocks, fixed ? threads : threads / 2>>>(x, 1);
    OK(cudaMemcpy(host.data(), x, bytes, to_host)); // line: reader
    print_sum(host.data());
}

CASE(short_upload_only_printed)
{
    const std::vector<float> host(count, 1);
    float *y = unwritten();
    float *x = unwritten(); // line: allocated
    OK(cudaMemcpy(x, host.data(), fixed ? bytes : count, to_device));
    twice<<<blocks, threads>>>(y, x); // line: reader
    print_sum(downloaded(y).data());
}

CASE(managed_total_without_a_start)
{
    float *x = filled(1);
    float *total = nullptr;
    OK(cudaMallocManaged(&total, sizeof(float))); // line: allocated
    if (fixed)
        *total = 0;
    sum_into<<<blocks, threads>>>(total, x); // line: reader
    OK(cudaDeviceSynchronize());
    print_sum(total, 1);
}

static __global__ void gather(float *out, const float *in, const int *indices)
{
    const int i = thread_index();
    out[i] = in[indices[i]];
}

CASE(unwritten_index)
{
    float *x = filled(1);
    float *y = filled(0);
    int *const indices = unwritten<int>(); // line: allocated
    OK(cudaMemset(indices, 0, (fixed ? count : half_count) * sizeof(int)));
    gather<<<blocks, threads>>>(y, x, indices); // line: reader
    expect(y, 1);
}

static __global__ void append(float *list, int *length)
{
    list[atomicAdd(length, 1)] = 1;
}

// The kernel faults, and its report alone would not say why.
CASE(counter_of_a_list_without_a_start)
{
    float *list = filled(0);
    int *const length = unwritten<int>(1); // line: allocated
    if (fixed)
        OK(cudaMemset(length, 0, sizeof(int)));
    append<<<1, threads>>>(list, length); // line: reader
    expect(list, 1, threads);
}

static __global__ void add_bias(float *out, const float *bias, float slope)
{
    const int i = thread_index();
    out[i] = 1 + slope * bias[i];
}

// Zero times NaN is NaN. After QMCPACK/qmcpack#2876.
CASE(zero_times_unset)
{
    float *y = filled(0);
    float *bias = unwritten(); // line: allocated
    if (fixed)
        OK(cudaMemset(bias, 0, bytes));
    add_bias<<<blocks, threads>>>(y, bias, 0); // line: reader
    expect(y, 1);
}

static __global__ void blend(float *out, const float *in, float beta, bool tests_beta)
{
    const int i = thread_index();
    out[i] = tests_beta && beta == 0 ? in[i] : in[i] + beta * out[i];
}

// After codeplaysoftware/portBLAS#237.
CASE(output_read_though_beta_is_zero)
{
    float *x = filled(1);
    float *y = unwritten();                     // line: allocated
    blend<<<blocks, threads>>>(y, x, 0, fixed); // line: reader
    expect(y, 1);
}

static __global__ void keep_largest(float *largest, const float *in)
{
    const int i = thread_index();
    if (in[i] > largest[i])
        largest[i] = in[i];
}

// The unwritten value only decides a branch.
CASE(maximum_without_a_start)
{
    float *x = filled(1);
    float *largest = unwritten(); // line: allocated
    if (fixed)
        OK(cudaMemset(largest, 0, bytes));
    keep_largest<<<blocks, threads>>>(largest, x); // line: reader
    expect(largest, 1);
}

CASE(copied_before_it_is_read)
{
    float *copy = filled(1);
    float *y = filled(1);
    float *x = unwritten(); // line: allocated
    OK(cudaMemset(x, 0, fixed ? bytes : bytes / 2));
    OK(cudaMemcpy(copy, x, bytes, on_device));
    twice<<<blocks, threads>>>(y, copy); // line: reader
    expect(y, 0);
}

// The pool hands back a buffer that was cleared in its earlier life.
CASE(reused_from_a_pool)
{
    void *memory = nullptr;
    cudaStream_t a = new_stream();
    OK(cudaMallocAsync(&memory, bytes, a));
    OK(cudaMemsetAsync(memory, 0, bytes, a));
    OK(cudaFreeAsync(memory, a));
    OK(cudaMallocAsync(&memory, bytes, a)); // line: allocated
    auto *const x = static_cast<float *>(memory);
    if (fixed)
        OK(cudaMemsetAsync(x, 0, bytes, a));
    add<<<blocks, threads, 0, a>>>(x, 1); // line: reader
    expect(x, 1);
}

static __global__ void read_rows(float *out, const float *in, size_t stride)
{
    out[thread_index()] = in[blockIdx.x * stride + threadIdx.x];
}

CASE(pitch_ignored_by_memset)
{
    const size_t columns = 100;
    const size_t width = columns * sizeof(float);
    void *memory = nullptr;
    size_t pitch = 0;
    float *y = filled(1, columns * blocks);
    OK(cudaMallocPitch(&memory, &pitch, width, blocks)); // line: allocated
    OK(cudaMemset(memory, 0, (fixed ? pitch : width) * blocks));
    const auto *const x = static_cast<float *>(memory);
    read_rows<<<blocks, columns>>>(y, x, pitch / sizeof(float)); // line: reader
    expect(y, 0, columns * blocks);
}

CASE(accumulated_in_a_graph)
{
    cudaStream_t a = new_stream();
    float *x = unwritten(); // line: allocated
    begin_capture(a);
    if (fixed)
        OK(cudaMemsetAsync(x, 0, bytes, a));
    add<<<blocks, threads, 0, a>>>(x, 1); // line: reader
    OK(cudaGraphLaunch(instantiate(end_capture(a)), a));
    expect(x, 1);
}

int main(int argc, char **argv)
{
    return run_chosen_case(argc, argv);
}
