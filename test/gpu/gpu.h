/* What the GPU tests share. */
#ifndef GPU_H
#define GPU_H

#include <cuda.h>
#include <cuda_runtime.h>

#include "support/harness.h"

/* cmocka's macro would replace the standard library's function. */
#undef fail

#define GPU_TEST(name)          \
    static void name##_body();  \
    TEST(name)                  \
    {                           \
        if (getenv("NO_GPU"))   \
            skip();             \
        start_capture(nullptr); \
        name##_body();          \
    }                           \
    static void name##_body()

static __device__ unsigned long long gpu_clock_ns()
{
    unsigned long long now = 0;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

static __global__ void spin(unsigned long long ns)
{
    const unsigned long long start = gpu_clock_ns();
    while (gpu_clock_ns() - start < ns) {
    }
}

inline cudaStream_t new_stream()
{
    cudaStream_t stream = nullptr;
    assert_int_equal(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    return stream;
}

/* Loading a kernel synchronises, so tests of waiting load theirs first. */
inline void load_spin()
{
    cudaFuncAttributes attributes;
    assert_int_equal(cudaFuncGetAttributes(&attributes, reinterpret_cast<const void *>(spin)),
                     cudaSuccess);
    assert_int_equal(cudaDeviceSynchronize(), cudaSuccess);
}

#endif
