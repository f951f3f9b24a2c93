/* A stand-in for the runtime, static or shared, that nvcc's code can run on over the modern fake
 * driver. As in the real one, each function first fetches the runtime's state, and a failure stays
 * as the thread's last error. Build it without optimisation, so that those calls remain. */
#include "support/fake_driver.h"

#include <cuda_runtime_api.h>

#include <stdio.h>

// NOLINTBEGIN(misc-unused-parameters,readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
static _Thread_local struct thread_state {
    cudaError_t last_error;
    dim3 grid;
    dim3 block;
} thread_state;

static struct thread_state *state(void)
{
    return &thread_state;
}

static CUresult start(void)
{
    CUcontext context;
    const CUresult status = cuInit(0);
    fake.has_launched = true; /* or the fake driver has no current context */
    return status ? status : cuDevicePrimaryCtxRetain(&context, 0);
}

static cudaError_t finish(CUresult status)
{
    if (status)
        state()->last_error = (cudaError_t)status;
    return (cudaError_t)status;
}

cudaError_t cudaGetLastError(void)
{
    const cudaError_t status = state()->last_error;
    state()->last_error = cudaSuccess;
    return status;
}

cudaError_t cudaPeekAtLastError(void)
{
    return state()->last_error;
}

const char *cudaGetErrorString(cudaError_t status)
{
    return status ? "an error" : "no error";
}

cudaError_t cudaGetDeviceCount(int *count)
{
    const CUresult status = start();
    return finish(status ? status : cuDeviceGetCount(count));
}

cudaError_t cudaSetDevice(int device)
{
    char line[64];
    snprintf(line, sizeof line, "Invalid device number %d", device);
    if (device)
        fake_log_line(line);
    return finish(device ? CUDA_ERROR_INVALID_DEVICE : start());
}

cudaError_t cudaMalloc(void **memory, size_t size)
{
    const CUresult status = start();
    return finish(status ? status : cuMemAlloc((CUdeviceptr *)memory, size));
}

cudaError_t cudaFree(void *memory)
{
    return finish(cuMemFree((CUdeviceptr)memory));
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t size, enum cudaMemcpyKind kind)
{
    return finish(cuMemcpyHtoD((CUdeviceptr)to, from, size));
}

cudaError_t cudaDeviceSynchronize(void)
{
    return finish(cuCtxSynchronize());
}

cudaError_t cudaDeviceReset(void)
{
    return finish(cuDevicePrimaryCtxReset(0));
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream)
{
    state()->grid = grid;
    state()->block = block;
    return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared,
                                       cudaStream_t *stream)
{
    *grid = state()->grid;
    *block = state()->block;
    *shared = 0;
    *stream = NULL;
    return cudaSuccess;
}

/* The fake driver loads no code, so a test that wants that to fail supplies this. */
#pragma weak cuLibraryGetKernel

cudaError_t __cudaGetKernel(cudaKernel_t *kernel, const void *function)
{
    static struct CUfunc_st fill = {"fill", 1};
    const CUresult status =
        cuLibraryGetKernel ? cuLibraryGetKernel((CUkernel *)kernel, NULL, "fill") : CUDA_SUCCESS;
    *kernel = status ? NULL : (cudaKernel_t)&fill;
    return finish(status);
}

cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void **arguments,
                               size_t shared, cudaStream_t stream)
{
    return finish(kernel ? cuLaunchKernel((CUfunction)kernel, grid.x, grid.y, grid.z, block.x,
                                          block.y, block.z, 0, stream, arguments, NULL)
                         : CUDA_ERROR_NO_BINARY_FOR_GPU);
}

void **__cudaRegisterFatBinary(void *binary)
{
    return binary;
}

void __cudaRegisterFatBinaryEnd(void **handle) {}
void __cudaUnregisterFatBinary(void **handle) {}
void __cudaRegisterFunction(void **handle, ...) {}

char __cudaInitModule(void **handle)
{
    return 1;
}
// NOLINTEND(misc-unused-parameters,readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
