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

static __global__ void spin(unsigned long long ns)
{
    unsigned long long start = 0;
    unsigned long long now = 0;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    while (now - start < ns);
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
    spin<<<1, 1>>>(0);
    assert_int_equal(cudaDeviceSynchronize(), cudaSuccess);
}

#endif
