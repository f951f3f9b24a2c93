// Programs for --strict, which do not link the library. Usage: unread CASE
// With WITHOUT_LIBRARIES, it has only the cases that test/support/small_runtime.c can run.
#include "gpu/cases.h"

#include <cuda_runtime.h>
#include <unistd.h>

#include <cstdlib>
#include <thread>

#ifndef WITHOUT_LIBRARIES
#include <cublas_v2.h>
#include <cufft.h>
#include <curand.h>
#include <thrust/device_free.h>
#include <thrust/device_malloc.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/sort.h>
#endif

static const size_t too_much = size_t{1} << 40U;
static char host[1 << 16];

__global__ void fill(float *values)
{
    values[threadIdx.x % 256] = 1;
}

static void require(bool holds, int line)
{
    if (holds)
        return;
    printf("line %d failed\n", line);
    exit(3);
}
#define REQUIRE(...) require(__VA_ARGS__, __LINE__)
#define CHECK(...) REQUIRE((__VA_ARGS__) == cudaSuccess)

static float *buffer()
{
    float *values = nullptr;
    CHECK(cudaMalloc(&values, 1024));
    return values;
}

__attribute__((noinline)) static cudaError_t upload_too_much(float *values)
{
    return cudaMemcpy(values, host, sizeof host, cudaMemcpyHostToDevice);
}

static void launch()
{
    float *const values = buffer();
    for (int i = 0; i < 3; i++)
        fill<<<1, 2048>>>(values); // line: launch
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaFree(values));
    CHECK(cudaDeviceReset());
}

static void copy()
{
    float *const values = buffer();
    cudaMemcpy(values, host, sizeof host, cudaMemcpyHostToDevice); // line: copy
    CHECK(cudaFree(values));
}

static void double_free()
{
    float *const values = buffer();
    cudaFree(values);
    cudaFree(values); // line: double_free
    puts("done");
}

static void allocation()
{
    float *values = nullptr;
    cudaMalloc(&values, too_much); // line: allocation
    cudaMemcpy(values, host, 64, cudaMemcpyHostToDevice);
}

static void device()
{
    CHECK(cudaFree(buffer()));
    cudaSetDevice(77); // line: device
    puts("done");
}

static void after_last_check()
{
    float *const values = buffer();
    fill<<<1, 2048>>>(values);
    REQUIRE(cudaGetLastError() != cudaSuccess);
    fill<<<1, 4096>>>(values); // line: after_last_check
    puts("done");
}

static void good_launch()
{
    fill<<<1, 256>>>(buffer()); // line: good_launch
    CHECK(cudaDeviceSynchronize());
}

static void read_later(cudaError_t (*read)())
{
    float *const values = buffer();
    fill<<<1, 2048>>>(values);
    fill<<<1, 256>>>(values);
    CHECK(cudaDeviceSynchronize());
    REQUIRE(read() != cudaSuccess);
}

static void smaller()
{
    float *values = nullptr;
    for (size_t size = too_much; cudaMalloc(&values, size) != cudaSuccess;)
        size >>= 20U;
    CHECK(cudaFree(values));
}

static void smaller_by_pointer()
{
    float *values = nullptr;
    cudaMalloc(&values, too_much);
    if (!values)
        cudaMalloc(&values, 1024);
    CHECK(cudaFree(values));
}

static void does_without()
{
    float *values = nullptr;
    cudaMalloc(&values, too_much);
    REQUIRE(!values);
}

static void gives_up(void (*end)(int))
{
    if (upload_too_much(buffer()) != cudaSuccess) // line: gives_up
        end(4);
}

#ifdef WITHOUT_LIBRARIES
#define REAL_CASES(X)
#else
static void probes()
{
    cudaPointerAttributes attributes;
    cudaEvent_t event;
    float *const values = buffer();
    cudaPointerGetAttributes(&attributes, host);
    cudaDeviceEnablePeerAccess(0, 0);
    cudaHostUnregister(host);
    CHECK(cudaEventCreate(&event));
    for (int i = 0; i < 100; i++)
        fill<<<1024, 256>>>(values);
    cudaEventRecord(event);
    cudaEventQuery(event);
    cudaStreamQuery(nullptr);
    std::thread([=] { cudaMemset(values, 0, 1024); }).join();
    cudaDeviceSynchronize();
    cudaDeviceReset();
    cudaFree(nullptr);
}

static void libraries()
{
    const int side = 256;
    const float one = 1;
    const size_t count = size_t{2} * side * side;
    thrust::device_vector<float> first(count);
    thrust::device_vector<float> second(count);
    float *const in = first.data().get();
    float *const out = second.data().get();
    curandGenerator_t generator;
    REQUIRE(!curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT));
    REQUIRE(!curandGenerateUniform(generator, in, first.size()));
    REQUIRE(!curandDestroyGenerator(generator));
    cublasHandle_t blas;
    REQUIRE(!cublasCreate(&blas));
    REQUIRE(!cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, side, side, side, &one, in, side, in, side,
                         &one, out, side));
    REQUIRE(!cublasDestroy(blas));
    cufftHandle plan;
    REQUIRE(!cufftPlan2d(&plan, side, side, CUFFT_C2C));
    REQUIRE(!cufftExecC2C(plan, (cufftComplex *)in, (cufftComplex *)out, CUFFT_FORWARD));
    CHECK(cudaDeviceSynchronize());
    REQUIRE(!cufftDestroy(plan));
    thrust::sort(thrust::device, in, in + count);
    try {
        thrust::device_free(thrust::device_malloc(too_much));
    } catch (const std::bad_alloc &) {
        puts("Thrust ran out of memory");
    }
}

#define REAL_CASES(X)              \
    X(asks_questions, probes())    \
    X(uses_libraries, libraries()) \
    X(overruns, fill<<<1, 256>>>(buffer() + 128); cudaDeviceSynchronize())
#endif

// clang-format off
#define CASES(X) \
    X(drops_launch, launch()) \
    X(drops_copy, copy()) \
    X(drops_double_free, double_free()) \
    X(drops_allocation, allocation()) \
    X(drops_device, device()) \
    X(drops_after_last_check, after_last_check()) \
    X(drops_returned, upload_too_much(buffer()); puts("done")) \
    X(drops_on_thread, std::thread(copy).join()) \
    X(reads_last_error, read_later(cudaGetLastError)) \
    X(reads_by_peeking, read_later(cudaPeekAtLastError)) \
    X(reads_and_prints, puts(cudaGetErrorString(upload_too_much(buffer())))) \
    X(reads_and_retries, smaller()) \
    X(reads_pointer_and_retries, smaller_by_pointer()) \
    X(tests_pointer, does_without()) \
    X(is_healthy, good_launch()) \
    X(skips, int count = 0; puts(cudaGetDeviceCount(&count) || !count ? "skipped" : "ran")) \
    X(exits, gives_up(exit)) \
    X(exits_at_once, gives_up(_exit)) \
    X(aborts, gives_up([](int) { abort(); })) \
    X(exits_for_no_call, good_launch(); exit(4)) \
    REAL_CASES(X)
// clang-format on

CASES(DEFINE_CASE)

int main(int argc, char **argv)
{
    static const named_case cases[] = {CASES(LIST_CASE)};
    return run_case(cases, argc, argv);
}
