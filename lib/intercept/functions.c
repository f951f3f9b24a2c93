#include "intercept/functions.h"

#include "intercept/compiler_log.h"
#include "util/text.h"

#include <fnmatch.h>

enum {
    RESULT = ARGUMENT_RESULT,
    NUMBER = ARGUMENT_NUMBER,
    SIZE = ARGUMENT_SIZE,
    KERNEL = ARGUMENT_KERNEL,
    ATTRIBUTE = ARGUMENT_ATTRIBUTE,
    STREAM = ARGUMENT_STREAM,
    OTHER = ARGUMENT_OTHER,
    EVENT = ARGUMENT_EVENT,
    GRAPH = ARGUMENT_GRAPH,
    TO = ARGUMENT_TO,
    FROM = ARGUMENT_FROM,
    DEVICE_TO = ARGUMENT_DEVICE_TO,
    HOST_FROM = ARGUMENT_HOST_FROM,
    HOST_TO = ARGUMENT_HOST_TO,
    DEVICE_FROM = ARGUMENT_DEVICE_FROM,
    ROWS = ARGUMENT_ROWS,
    POINTER = ARGUMENT_POINTER
};

static const struct driver_function functions[] = {
    {"cuGetProcAddress", ROLE_LOOK_UP, DEED_NONE, {0}},
    {"cuInit", ROLE_START, DEED_NONE, {0}},
    {"cuCtxCreate", ROLE_CREATE, DEED_MAKE_CONTEXT, {RESULT}},
    {"cuDevicePrimaryCtxRetain", ROLE_RETAIN, DEED_MAKE_CONTEXT, {RESULT, NUMBER}},
    {"cuCtxFromGreenCtx", ROLE_OTHER, DEED_MAKE_CONTEXT, {RESULT}},
    {"cuCtxDestroy", ROLE_DESTROY, DEED_END_CONTEXT, {0}},
    {"cuDevicePrimaryCtxReset", ROLE_RESET, DEED_END_CONTEXT, {NUMBER}},
    {"cuDevicePrimaryCtxRelease", ROLE_RELEASE, DEED_END_CONTEXT, {NUMBER}},
    {"cuCtxSetLimit", ROLE_OTHER, DEED_SET_LIMIT, {NUMBER, SIZE}},
    {"cuModuleUnload", ROLE_FREE, DEED_UNLOAD, {0}},
    {"cuLibraryUnload", ROLE_FREE, DEED_UNLOAD, {0}},
    {"cuFuncSetAttribute", ROLE_OTHER, DEED_NONE, {KERNEL, ATTRIBUTE, NUMBER}},
    {"cuKernelSetAttribute", ROLE_OTHER, DEED_NONE, {ATTRIBUTE, NUMBER, KERNEL, NUMBER}},

    {"cuLaunchKernel",
     ROLE_LAUNCH,
     DEED_LAUNCH,
     {KERNEL, NUMBER, NUMBER, NUMBER, NUMBER, NUMBER, NUMBER, NUMBER, STREAM}},
    {"cuLaunchCooperativeKernel",
     ROLE_LAUNCH,
     DEED_LAUNCH_TOGETHER,
     {KERNEL, NUMBER, NUMBER, NUMBER, NUMBER, NUMBER, NUMBER, NUMBER, STREAM}},
    {"cuLaunchKernelEx", ROLE_LAUNCH, DEED_LAUNCH_CONFIGURED, {OTHER, KERNEL}},
    {"cuGraphLaunch", ROLE_LAUNCH, DEED_LAUNCH_GRAPH, {GRAPH, STREAM}},
    {"cuLaunchCooperativeKernelMultiDevice", ROLE_LAUNCH, DEED_NONE, {0}},
    {"cuLaunchGrid*", ROLE_LAUNCH, DEED_NONE, {0}},
    {"cuLaunch", ROLE_LAUNCH, DEED_NONE, {0}},

    {"cuCtxSynchronize", ROLE_WAIT_CONTEXT, DEED_WAIT_CONTEXT, {0}},
    {"cuStreamSynchronize", ROLE_WAIT_STREAM, DEED_WAIT_STREAM, {STREAM}},
    {"cuStreamQuery", ROLE_WAIT_STREAM, DEED_WAIT_STREAM, {STREAM}},
    {"cuEventSynchronize", ROLE_WAIT_EVENT, DEED_WAIT_EVENT, {EVENT}},
    {"cuEventQuery", ROLE_WAIT_EVENT, DEED_WAIT_EVENT, {EVENT}},
    {"cuEventElapsedTime", ROLE_WAIT_EVENT, DEED_NONE, {RESULT, EVENT, EVENT}},

    {"cuMemcpyAsync", ROLE_ASYNC_COPY, DEED_ENQUEUE, {TO, FROM, SIZE, STREAM}},
    {"cuMemcpyHtoDAsync", ROLE_ASYNC_COPY, DEED_ENQUEUE, {DEVICE_TO, HOST_FROM, SIZE, STREAM}},
    {"cuMemcpyDtoHAsync", ROLE_ASYNC_COPY, DEED_ENQUEUE, {HOST_TO, DEVICE_FROM, SIZE, STREAM}},
    {"cuMemcpyDtoDAsync", ROLE_ASYNC_COPY, DEED_ENQUEUE, {DEVICE_TO, DEVICE_FROM, SIZE, STREAM}},
    {"cuMemcpyPeerAsync",
     ROLE_ASYNC_COPY,
     DEED_ENQUEUE,
     {DEVICE_TO, OTHER, DEVICE_FROM, OTHER, SIZE, STREAM}},
    {"cuMemcpy2DAsync", ROLE_ASYNC_COPY, DEED_ENQUEUE, {ROWS, STREAM}},
    {"cuMemcpy3DAsync", ROLE_ASYNC_COPY, DEED_ENQUEUE, {OTHER, STREAM}},
    {"cuMemcpy*Async", ROLE_ASYNC_COPY, DEED_NONE, {0}},
    {"cuMemcpy", ROLE_COPY, DEED_NONE, {TO, FROM, SIZE}},
    {"cuMemcpyHtoD", ROLE_COPY, DEED_NONE, {DEVICE_TO, HOST_FROM, SIZE}},
    {"cuMemcpyDtoH", ROLE_COPY, DEED_WAIT_STREAM, {HOST_TO, DEVICE_FROM, SIZE}},
    {"cuMemcpyDtoD", ROLE_COPY, DEED_ENQUEUE, {DEVICE_TO, DEVICE_FROM, SIZE}},
    {"cuMemcpy2D*", ROLE_COPY, DEED_NONE, {ROWS}},
    {"cuMemcpy*", ROLE_COPY, DEED_NONE, {0}},
    {"cuMemsetD8Async", ROLE_ASYNC_COPY, DEED_ENQUEUE, {DEVICE_TO, NUMBER, SIZE, STREAM}},
    {"cuMemsetD8", ROLE_ASYNC_COPY, DEED_ENQUEUE, {DEVICE_TO, NUMBER, SIZE}},
    {"cuMemsetD??Async", ROLE_ASYNC_COPY, DEED_ENQUEUE, {DEVICE_TO, NUMBER, OTHER, STREAM}},
    {"cuMemset*", ROLE_ASYNC_COPY, DEED_NONE, {DEVICE_TO}},

    {"cuMemAlloc", ROLE_OTHER, DEED_ALLOCATE, {RESULT, SIZE}},
    {"cuMemAllocPitch", ROLE_OTHER, DEED_ALLOCATE_ROWS, {RESULT, OTHER, OTHER, OTHER}},
    {"cuMemAllocManaged", ROLE_OTHER, DEED_ALLOCATE_MANAGED, {RESULT, SIZE}},
    {"cuMemAllocHost", ROLE_OTHER, DEED_ALLOCATE_PINNED, {RESULT, SIZE}},
    {"cuMemHostAlloc", ROLE_OTHER, DEED_ALLOCATE_PINNED, {RESULT, SIZE}},
    {"cuMemAllocAsync", ROLE_OTHER, DEED_ALLOCATE_FROM_POOL, {RESULT, SIZE, STREAM}},
    {"cuMemAllocFromPoolAsync", ROLE_OTHER, DEED_ALLOCATE_FROM_POOL, {RESULT, SIZE, OTHER, STREAM}},
    {"cuMemHostRegister", ROLE_OTHER, DEED_REGISTER, {POINTER, SIZE}},
    {"cuMemCreate", ROLE_OTHER, DEED_NONE, {RESULT, SIZE}},
    {"cuMemMap", ROLE_OTHER, DEED_MAP, {POINTER, SIZE}},
    {"cuIpcOpenMemHandle", ROLE_OTHER, DEED_BORROW, {RESULT}},
    {"cuModuleGetGlobal", ROLE_OTHER, DEED_BORROW, {RESULT}},
    {"cuLibraryGetGlobal", ROLE_OTHER, DEED_BORROW, {RESULT}},
    {"cuExternalMemoryGetMappedBuffer", ROLE_OTHER, DEED_BORROW, {RESULT}},
    {"cuGraphicsResourceGetMappedPointer", ROLE_OTHER, DEED_BORROW, {RESULT}},
    {"cuMemFree", ROLE_FREE, DEED_FREE, {POINTER}},
    {"cuMemFreeHost", ROLE_FREE, DEED_FREE, {POINTER}},
    {"cuMemHostUnregister", ROLE_FREE, DEED_FREE, {POINTER}},
    {"cuMemFreeAsync", ROLE_OTHER, DEED_FREE, {POINTER, STREAM}},
    {"cuIpcCloseMemHandle", ROLE_OTHER, DEED_FREE, {POINTER}},
    {"cuMemUnmap", ROLE_OTHER, DEED_UNMAP, {POINTER, SIZE}},
    {"cuArrayDestroy", ROLE_FREE, DEED_NONE, {0}},
    {"cuMipmappedArrayDestroy", ROLE_FREE, DEED_NONE, {0}},
    {"cuMemGetInfo", ROLE_OTHER, DEED_NONE, {0}},

    {"cuStreamCreate*", ROLE_OTHER, DEED_MAKE_STREAM, {RESULT}},
    {"cuGreenCtxStreamCreate", ROLE_OTHER, DEED_MAKE_STREAM, {RESULT}},
    {"cuStreamDestroy", ROLE_OTHER, DEED_DESTROY, {STREAM}},
    {"cuStreamWaitEvent", ROLE_OTHER, DEED_ENQUEUE, {STREAM, EVENT}},
    {"cuStreamWaitValue*", ROLE_OTHER, DEED_ENQUEUE, {STREAM}},
    {"cuStreamBatchMemOp", ROLE_OTHER, DEED_ENQUEUE, {STREAM}},
    {"cuStreamAddCallback", ROLE_OTHER, DEED_ENQUEUE, {STREAM}},
    {"cuLaunchHostFunc", ROLE_OTHER, DEED_ENQUEUE, {STREAM}},
    {"cuEventCreate", ROLE_OTHER, DEED_MAKE_EVENT, {RESULT, NUMBER}},
    {"cuIpcOpenEventHandle", ROLE_OTHER, DEED_MAKE_EVENT, {RESULT}},
    {"cuEventRecord*", ROLE_RECORD_EVENT, DEED_RECORD_EVENT, {EVENT, STREAM}},
    {"cuEventDestroy", ROLE_OTHER, DEED_DESTROY, {EVENT}},

    {"cuStreamBeginCapture*", ROLE_OTHER, DEED_BEGIN_CAPTURE, {STREAM}},
    {"cuStreamEndCapture", ROLE_OTHER, DEED_END_CAPTURE, {STREAM}},
    {"cuGraphAddKernelNode", ROLE_OTHER, DEED_ADD_NODE, {RESULT}},
    {"cuGraphAddMemcpyNode", ROLE_OTHER, DEED_ADD_NODE, {RESULT}},
    {"cuGraphAddMemsetNode", ROLE_OTHER, DEED_ADD_NODE, {RESULT}},
    {"cuGraphInstantiate*", ROLE_OTHER, DEED_INSTANTIATE, {RESULT}},
    {"cuGraphExecUpdate", ROLE_OTHER, DEED_UPDATE_GRAPH, {GRAPH}},
    {"cuGraphExecKernelNodeSetParams", ROLE_OTHER, DEED_UPDATE_NODE, {GRAPH}},
    {"cuGraphExecNodeSetParams", ROLE_OTHER, DEED_CHANGE_NODE, {GRAPH}},
    {"cuGraphExecMem???NodeSetParams", ROLE_OTHER, DEED_CHANGE_NODE, {GRAPH}},
    {"cuGraphExecChildGraphNodeSetParams", ROLE_OTHER, DEED_CHANGE_NODE, {GRAPH}},
    {"cuGraphExecDestroy", ROLE_OTHER, DEED_DESTROY, {GRAPH}},
};

static const struct {
    const char *name;
    enum purpose purpose;
} extras[] = {
    {"cuPointer[GS]etAttribute*", FOR_GUARD},
    {"cuMemGetAddressRange", FOR_GUARD},
    {"cuMemRetainAllocationHandle", FOR_GUARD},
    {"cuMemPoolCreate", FOR_GUARD},
    {"cuMemPoolSetAccess", FOR_GUARD},
    {"cuCtxEnablePeerAccess", FOR_GUARD},
    {"cuIpcGetMemHandle", FOR_GUARD},
    {"cuTexObjectCreate", FOR_GUARD},
    {"cuModuleLoad*", FOR_HANG},
    {"cuModuleGetFunction", FOR_HANG},
    {"cuLibraryLoad*", FOR_HANG},
    {"cuLibraryGetModule", FOR_HANG},
    {"cuKernelGetFunction", FOR_HANG},
    {"cuKernelGetAttribute", FOR_HANG},
    {"cuFuncGetAttribute", FOR_HANG},
    {"cuFuncLoad", FOR_HANG},
    {"cuOccupancy*", FOR_HANG},
};

static bool is_wanted[PURPOSE_COUNT];

void intercept_also(enum purpose purpose)
{
    is_wanted[purpose] = true;
}

const struct driver_function *find_driver_function(const char *symbol)
{
    static const struct driver_function compiler = {"", ROLE_COMPILE, DEED_NONE, {0}};
    static const struct driver_function extra[] = {[FOR_GUARD] = {"", ROLE_OTHER, DEED_NONE, {0}},
                                                   [FOR_HANG] = {"", ROLE_LOAD, DEED_NONE, {0}}};
    if (compiler_module(symbol))
        return &compiler;
    if (symbol[0] != 'c' || symbol[1] != 'u' || symbol[2] < 'A' || symbol[2] > 'Z')
        return NULL;
    char name[64];
    const size_t length = strcspn(symbol, "_");
    if (symbol[length] && !starts_with(symbol + length, "_v") &&
        !starts_with(symbol + length, "_pt"))
        return NULL;
    FORMAT(name, "%.*s", (int)length, symbol);
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (fnmatch(functions[i].name, name, 0) == 0)
            return &functions[i];
    for (size_t i = 0; i < COUNT_OF(extras); i++)
        if (is_wanted[extras[i].purpose] && fnmatch(extras[i].name, name, 0) == 0)
            return &extra[extras[i].purpose];
    return NULL;
}
