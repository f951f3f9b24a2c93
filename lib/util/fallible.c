#include "util/fallible.h"

#include "util/text.h"

#include <cuda.h>

#include <fnmatch.h>

/* Synonyms are functions that the toolkit's C++ overloads turn into each other. */
/* clang-format off */
static const struct fallible functions[] = {
    {CALL_ALLOCATION, "cudaMalloc", "", "cuMemAlloc"},
    {CALL_ALLOCATION, "cudaMallocPitch", "", "cuMemAllocPitch"},
    {CALL_ALLOCATION, "cudaMalloc3D", "", "cuMemAllocPitch"},
    {CALL_ALLOCATION, "cudaMallocManaged", "", "cuMemAllocManaged"},
    {CALL_ALLOCATION, "cudaMallocHost", "cudaHostAlloc", "cuMem@(HostAlloc|AllocHost)"},
    {CALL_ALLOCATION, "cudaMallocAsync", "cudaMallocFromPoolAsync", "cuMemAlloc?(FromPool)Async"},
    {CALL_ALLOCATION, "cudaMallocArray", "", "cuArray?(3D)Create"},
    {CALL_ALLOCATION, "cudaMalloc3DArray", "", "cuArray3DCreate"},
    {CALL_ALLOCATION, "cudaMallocMipmappedArray", "", "cuMipmappedArrayCreate"},
    {CALL_ALLOCATION, "cudaHostRegister", "", "cuMemHostRegister"},
    {CALL_ALLOCATION, "cuMemCreate", "", "cuMemCreate"},
    {CALL_STREAM, "cudaStreamCreate", "cudaStreamCreateWith@(Flags|Priority)", "cu?(GreenCtx)StreamCreate?(WithPriority)"},
    {CALL_EVENT, "cudaEventCreate", "cudaEventCreateWithFlags", "cuEventCreate"},
    {CALL_GRAPH, "cudaGraphCreate", "", "cuGraphCreate"},
    {CALL_GRAPH, "cudaGraphClone", "", "cuGraphClone"},
    {CALL_GRAPH, "cudaGraphInstantiate", "cudaGraphInstantiateWith@(Flags|Params)", "cuGraphInstantiate?(WithFlags|WithParams)"},
    {CALL_LAUNCH, "cudaLaunchKernel", "cudaLaunchKernelEx?(C)", "cuLaunchKernel?(Ex)"},
    {CALL_LAUNCH, "cudaLaunchCooperativeKernel", "", "cuLaunchCooperativeKernel"},
    {CALL_LAUNCH, "cudaGraphLaunch", "", "cuGraphLaunch"},
    {CALL_COPY, "cudaMemcpy", "", "cuMemcpy?([HDA]to[HDA])"},
    {CALL_COPY, "cudaMemcpyToSymbol", "", "cuMemcpy?([HD]toD)"},
    {CALL_COPY, "cudaMemcpyFromSymbol", "", "cuMemcpy?(Dto[HD])"},
    {CALL_COPY, "cudaMemcpyAsync", "", "cuMemcpy?([HDA]to[HDA]|WithAttributes)Async"},
    {CALL_COPY, "cudaMemcpyToSymbolAsync", "", "cuMemcpy?([HD]toD)Async"},
    {CALL_COPY, "cudaMemcpyFromSymbolAsync", "", "cuMemcpy?(Dto[HD])Async"},
    {CALL_COPY, "cudaMemcpy2D", "", "cuMemcpy2D?(Unaligned)"},
    {CALL_COPY, "cudaMemcpy2DAsync", "", "cuMemcpy2DAsync"},
    {CALL_COPY, "cudaMemcpy3D", "cudaMemcpy3DPeer", "cuMemcpy3D?(Peer)"},
    {CALL_COPY, "cudaMemcpy3DAsync", "cudaMemcpy3DPeerAsync", "cuMemcpy3D?(Peer|WithAttributes)Async"},
    {CALL_COPY, "cudaMemcpy2DToArray", "", "cuMemcpy[23]D?(Unaligned)"},
    {CALL_COPY, "cudaMemcpy2DFromArray", "", "cuMemcpy[23]D?(Unaligned)"},
    {CALL_COPY, "cudaMemcpy2DToArrayAsync", "", "cuMemcpy[23]DAsync"},
    {CALL_COPY, "cudaMemcpy2DFromArrayAsync", "", "cuMemcpy[23]DAsync"},
    {CALL_COPY, "cudaMemcpyPeer", "", "cuMemcpyPeer"},
    {CALL_COPY, "cudaMemcpyPeerAsync", "", "cuMemcpyPeerAsync"},
    {CALL_COPY, "cudaMemcpyBatchAsync", "cudaMemcpy3DBatchAsync", "cuMemcpy?(3D)BatchAsync"},
    {CALL_COPY, "cudaMemset", "", "cuMemsetD@(8|16|32)"},
    {CALL_COPY, "cudaMemsetAsync", "", "cuMemsetD@(8|16|32)Async"},
    {CALL_COPY, "cudaMemset2D", "cudaMemset3D", "cuMemsetD2D@(8|16|32)"},
    {CALL_COPY, "cudaMemset2DAsync", "cudaMemset3DAsync", "cuMemsetD2D@(8|16|32)Async"},
    {CALL_WAIT, "cudaDeviceSynchronize", "", "cuCtxSynchronize"},
    {CALL_WAIT, "cudaStreamSynchronize", "", "cuStreamSynchronize"},
    {CALL_WAIT, "cudaEventSynchronize", "", "cuEventSynchronize"},
};
/* clang-format on */

static bool matches(const char *pattern, const char *name)
{
    return *name && fnmatch(pattern, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

const struct fallible *find_runtime_function(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (strcasecmp(functions[i].name, name) == 0 || matches(functions[i].synonyms, name))
            return &functions[i];
    return NULL;
}

const struct fallible *find_caller_of(const char *driver_function)
{
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (may_call(&functions[i], driver_function))
            return &functions[i];
    return NULL;
}

bool may_call(const struct fallible *function, const char *driver_function)
{
    return matches(function->driver, driver_function);
}

int fitting_status(enum call_kind kind)
{
    switch (kind) {
    case CALL_LAUNCH:
        return CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
    case CALL_COPY:
        return CUDA_ERROR_INVALID_VALUE;
    case CALL_WAIT:
        return CUDA_ERROR_ILLEGAL_ADDRESS;
    default:
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
}
