// For programs that do not link the library, and are run both bare and watched.
#ifndef GPU_PLAIN_CUDA_H
#define GPU_PLAIN_CUDA_H

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <cstdio>
#include <unistd.h>

inline void require(int status, int line)
{
    if (status == 0)
        return;
    printf("status %d at line %d\n", status, line);
    fflush(stdout);
    _exit(8);
}
#define OK(...) require(__VA_ARGS__, __LINE__)

inline cudaStream_t new_stream()
{
    cudaStream_t stream;
    OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

inline CUcontext new_context()
{
    CUcontext context;
    OK(cuInit(0));
#if CUDA_VERSION >= 13000
    OK(cuCtxCreate(&context, nullptr, 0, 0));
#else
    OK(cuCtxCreate(&context, 0, 0));
#endif
    return context;
}

#endif
