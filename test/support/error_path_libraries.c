/* Stand-ins for the shared runtime and, with -DCUBLAS, for cuBLAS, over the modern fake driver. */
#include "support/fake_driver.h"

#include <cublas_v2.h>
#include <cuda_runtime_api.h>

// NOLINTBEGIN(misc-unused-parameters,readability-inconsistent-declaration-parameter-name)
#ifdef CUBLAS

static CUdeviceptr workspace;

/* It needs its workspace, does without its event, and frees neither. */
cublasStatus_t cublasCreate(cublasHandle_t *handle)
{
    CUevent event;
    (void)handle;
    cuEventCreate(&event, 0);
    return cuMemAlloc(&workspace, 4096) ? CUBLAS_STATUS_ALLOC_FAILED : CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSscal(cublasHandle_t handle, int count, const float *factor, float *values,
                           int step)
{
    static struct CUfunc_st scale = {"scale", 0};
    (void)handle, (void)factor, (void)values, (void)step;
    if (!workspace)
        return CUBLAS_STATUS_NOT_INITIALIZED;
    if (count < 0)
        return CUBLAS_STATUS_INVALID_VALUE;
    return cuLaunchKernel(&scale, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL)
               ? CUBLAS_STATUS_EXECUTION_FAILED
               : CUBLAS_STATUS_SUCCESS;
}

#else

/* The runtime makes its context when a call has failed for want of one, and calls again. */
cudaError_t cudaMalloc(void **memory, size_t size)
{
    CUresult status = CUDA_SUCCESS;
    do {
        status = cuMemAlloc((CUdeviceptr *)memory, size);
        fake.lacks_context &= status != CUDA_ERROR_INVALID_CONTEXT;
    } while (status == CUDA_ERROR_INVALID_CONTEXT);
    return (cudaError_t)status;
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t size, enum cudaMemcpyKind kind)
{
    (void)kind;
    return (cudaError_t)cuMemcpyHtoD((CUdeviceptr)to, from, size);
}

cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *from, size_t size, size_t offset,
                               enum cudaMemcpyKind kind)
{
    (void)kind;
    return (cudaError_t)cuMemcpyHtoD((CUdeviceptr)symbol + offset, from, size);
}

/* The headers ask for this after a failed copy. No symbol is known here. */
// NOLINTNEXTLINE(readability-non-const-parameter): the runtime's signature
cudaError_t cudaGetSymbolSize(size_t *size, const void *symbol)
{
    (void)size, (void)symbol;
    return cudaErrorInvalidSymbol;
}

#endif
// NOLINTEND(misc-unused-parameters,readability-inconsistent-declaration-parameter-name)
