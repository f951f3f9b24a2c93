#include "util/twins.h"

#include "util/text.h"

const struct twin twins[] = {
    {"cudaMalloc", "cuMemAlloc", LOGGED_SINCE_13},
    {"cudaMallocAsync", "cuMemAllocAsync", LOGGED_SINCE_13},
    {"cudaMallocFromPoolAsync", "cuMemAllocFromPoolAsync", SILENT},
    {"cudaMallocManaged", "cuMemAllocManaged", LOGGED_SINCE_13},
    {"cudaMallocPitch", "cuMemAllocPitch", LOGGED_SINCE_13},
    {"cudaMallocHost", "cuMemHostAlloc", SILENT},
    {"cudaHostAlloc", "cuMemHostAlloc", SILENT},
    {"cudaHostRegister", "cuMemHostRegister", LEFT_TO_DRIVER},
    {"cudaHostUnregister", "cuMemHostUnregister", LEFT_TO_DRIVER},
    {"cudaFree", "cuMemFree", LEFT_TO_DRIVER},
    {"cudaFreeAsync", "cuMemFreeAsync", LEFT_TO_DRIVER},
    {"cudaFreeHost", "cuMemFreeHost", LEFT_TO_DRIVER},
    {"cudaMemcpy", "cuMemcpy", LEFT_TO_DRIVER},
    {"cudaMemcpy", "cuMemcpyHtoD", LEFT_TO_DRIVER},
    {"cudaMemcpy", "cuMemcpyDtoH", LEFT_TO_DRIVER},
    {"cudaMemcpy", "cuMemcpyDtoD", LEFT_TO_DRIVER},
    {"cudaMemcpyAsync", "cuMemcpyAsync", LEFT_TO_DRIVER},
    {"cudaMemcpyAsync", "cuMemcpyHtoDAsync", LEFT_TO_DRIVER},
    {"cudaMemcpyAsync", "cuMemcpyDtoHAsync", LEFT_TO_DRIVER},
    {"cudaMemcpyAsync", "cuMemcpyDtoDAsync", LEFT_TO_DRIVER},
    {"cudaMemcpy2D", "cuMemcpy2DUnaligned", SILENT},
    {"cudaMemcpy2DAsync", "cuMemcpy2DAsync", SILENT},
    {"cudaMemset", "cuMemsetD8", LEFT_TO_DRIVER},
    {"cudaMemsetAsync", "cuMemsetD8Async", LEFT_TO_DRIVER},
    {"cudaIpcOpenMemHandle", "cuIpcOpenMemHandle", SILENT},
    {"cudaSetDevice", "", LOGGED_SINCE_13},
    {"cudaGetDeviceProperties", "", LOGGED_SINCE_13},
    {"cudaDeviceGetAttribute", "cuDeviceGetAttribute", LEFT_TO_DRIVER},
    {"cudaDeviceSynchronize", "cuCtxSynchronize", LEFT_TO_DRIVER},
    {"cudaDeviceSetLimit", "cuCtxSetLimit", LEFT_TO_DRIVER},
    {"cudaDeviceEnablePeerAccess", "cuCtxEnablePeerAccess", LOGGED_SINCE_13},
    {"cudaStreamCreateWithFlags", "cuStreamCreate", LEFT_TO_DRIVER},
    {"cudaStreamDestroy", "cuStreamDestroy", LEFT_TO_DRIVER},
    {"cudaStreamQuery", "cuStreamQuery", LEFT_TO_DRIVER},
    {"cudaStreamSynchronize", "cuStreamSynchronize", LEFT_TO_DRIVER},
    {"cudaStreamWaitEvent", "cuStreamWaitEvent", LEFT_TO_DRIVER},
    {"cudaStreamBeginCapture", "cuStreamBeginCapture", LEFT_TO_DRIVER},
    {"cudaStreamEndCapture", "cuStreamEndCapture", LEFT_TO_DRIVER},
    {"cudaEventCreateWithFlags", "cuEventCreate", LOGGED_SINCE_13},
    {"cudaEventDestroy", "cuEventDestroy", LEFT_TO_DRIVER},
    {"cudaEventRecord", "cuEventRecord", LEFT_TO_DRIVER},
    {"cudaEventQuery", "cuEventQuery", LEFT_TO_DRIVER},
    {"cudaEventSynchronize", "cuEventSynchronize", LEFT_TO_DRIVER},
    {"cudaEventElapsedTime", "cuEventElapsedTime", SILENT},
    {"cudaFuncSetAttribute", "cuKernelSetAttribute", SILENT},
    {"cudaLaunchKernel", "cuLaunchKernel", LEFT_TO_DRIVER},
    {"cudaLaunchCooperativeKernel", "cuLaunchCooperativeKernel", LEFT_TO_DRIVER},
    {"cudaGraphLaunch", "cuGraphLaunch", LEFT_TO_DRIVER},
};
const size_t twin_count = COUNT_OF(twins);

const char *runtime_twin(const char *driver_function)
{
    for (size_t i = 0; *driver_function && i < COUNT_OF(twins); i++)
        if (strcmp(twins[i].driver, driver_function) == 0)
            return twins[i].runtime;
    return NULL;
}
