// Races and unwritten memory in the kernels of cuBLAS, cuFFT and Thrust. See races.h.
#include "gpu/races.h"

#include <cublas_v2.h>
#include <cufft.h>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>

constexpr int side = 256;
static_assert(side * side == count, "a buffer holds one matrix");

static cublasHandle_t new_blas(cudaStream_t stream)
{
    cublasHandle_t blas;
    OK(cublasCreate(&blas));
    OK(cublasSetStream(blas, stream));
    return blas;
}

// out = in * in + beta * out, for the first columns of out.
static void square(cublasHandle_t blas, float *out, const float *in, float beta, int columns = side)
{
    const float one = 1;
    OK(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, side, columns, side, &one, in, side, in, side,
                   &beta, out, side));
}

static float total_of(const float *values, [[maybe_unused]] cudaStream_t stream)
{
#ifdef __CUDACC__
    return thrust::reduce(thrust::cuda::par.on(stream), values, values + count);
#else // clang-tidy sees only Thrust's host side.
    return thrust::reduce(thrust::host, values, values + count);
#endif
}

// The handle is left on the default stream. After PaddlePaddle/Paddle#79155.
CASE(gemm_without_its_stream)
{
    float *x = filled(0);
    float *y = filled(0);
    cudaStream_t a = new_stream();
    cublasHandle_t blas = new_blas(fixed ? a : nullptr);
    square(blas, y, x, 0); // The first call loads kernels, and may wait for the device.
    OK(cudaDeviceSynchronize());
    fill<<<blocks, threads, 0, a>>>(x, 1); // line: first
    let_time_pass();
    square(blas, y, x, 0); // line: second
    expect(y, side);
}

CASE(gemm_result_read_early)
{
    float *x = filled(1);
    float *y = filled(0);
    float *z = filled(0);
    cudaStream_t a = new_stream();
    cudaStream_t b = new_stream();
    cublasHandle_t blas = new_blas(a);
    square(blas, y, x, 0); // line: first
    wait_if_fixed(b, a);
    twice<<<blocks, threads, 0, b>>>(z, y); // line: second
    expect(z, 2 * side);
}

// After cp2k/dbcsr#400.
CASE(two_gemms_add_to_one_matrix)
{
    float *x = filled(1);
    float *y = filled(0);
    cudaStream_t a = new_stream();
    cudaStream_t b = new_stream();
    cublasHandle_t on_a = new_blas(a);
    cublasHandle_t on_b = new_blas(b);
    square(on_a, y, x, 1); // line: first
    wait_if_fixed(b, a);
    square(on_b, y, x, 1); // line: second
    expect(y, 2 * side);
}

CASE(fft_without_its_stream)
{
    float *x = filled(0);
    float *y = filled(0);
    auto *const signal = reinterpret_cast<cufftComplex *>(x);
    auto *const spectrum = reinterpret_cast<cufftComplex *>(y);
    cudaStream_t a = new_stream();
    cufftHandle plan;
    OK(cufftPlan1d(&plan, side, CUFFT_C2C, half_count / side));
    if (fixed)
        OK(cufftSetStream(plan, a));
    OK(cudaDeviceSynchronize());
    fill<<<blocks, threads, 0, a>>>(x, 1); // line: first
    let_time_pass();
    OK(cufftExecC2C(plan, signal, spectrum, CUFFT_FORWARD)); // line: second
    expect(y, side, 2);
}

// After NVIDIA/cuml#5476.
CASE(thrust_without_its_stream)
{
    float *x = filled(0);
    cudaStream_t a = new_stream();
    fill<<<blocks, threads, 0, a>>>(x, 1); // line: first
    let_time_pass();
    const float total = total_of(x, fixed ? a : nullptr); // line: second
    expect_value(total, count);
}

CASE(beta_of_one_on_a_fresh_matrix)
{
    float *x = filled(1);
    float *y = unwritten(); // line: allocated
    cublasHandle_t blas = new_blas(nullptr);
    square(blas, y, x, fixed ? 0 : 1); // line: reader
    expect(y, side);
}

CASE(thrust_sums_past_what_was_written)
{
    float *x = unwritten(); // line: allocated
    if (fixed)
        OK(cudaMemset(x, 0, bytes));
    fill<<<blocks, threads>>>(x, 1, half_count);
    const float total = total_of(x, nullptr); // line: reader
    expect_value(total, half_count);
}

// ---- Right ones

CASE(gemms_on_halves_of_a_fresh_matrix)
{
    float *x = filled(1);
    float *y = unwritten();
    cublasHandle_t left = new_blas(new_stream());
    cublasHandle_t right = new_blas(new_stream());
    square(left, y, x, 0, side / 2);
    square(right, y + half_count, x, 0, side / 2);
    expect(y, side);
}

// The handle's own workspace is used from both streams.
CASE(one_handle_on_two_streams)
{
    float *x = filled(1);
    float *y = unwritten();
    float *z = unwritten();
    cudaStream_t a = new_stream();
    cudaStream_t b = new_stream();
    cublasHandle_t blas = new_blas(a);
    for (int i = 0; i < 3; i++) {
        OK(cublasSetStream(blas, a));
        square(blas, y, x, 0);
        OK(cublasSetStream(blas, b));
        square(blas, z, x, 0);
    }
    expect(y, side);
    expect(z, side);
}

// A result that is returned to the host makes the call wait for its stream.
CASE(order_by_a_dot_product)
{
    float result = 0;
    float *x = filled(0);
    cudaStream_t a = new_stream();
    cudaStream_t b = new_stream();
    cublasHandle_t blas = new_blas(a);
    fill<<<blocks, threads, 0, a>>>(x, 1);
    OK(cublasSdot(blas, count, x, 1, x, 1, &result));
    add<<<blocks, threads, 0, b>>>(x, result);
    expect(x, count + 1);
}

CASE(order_by_a_thrust_reduction)
{
    float *x = unwritten();
    cudaStream_t a = new_stream();
    cudaStream_t b = new_stream();
    fill<<<blocks, threads, 0, a>>>(x, 1);
    const float total = total_of(x, a);
    add<<<blocks, threads, 0, b>>>(x, total);
    expect(x, count + 1);
}

int main(int argc, char **argv)
{
    return run_chosen_case(argc, argv);
}
