#include "intercept/functions.h"

#include "frameworks/nccl.h"
#include "util/text.h"

#include <fnmatch.h>
#include <limits.h>

enum {
    RESULT = ARGUMENT_RESULT,
    NUMBER = ARGUMENT_NUMBER,
    SIZE = ARGUMENT_SIZE,
    KERNEL = ARGUMENT_KERNEL,
    ATTRIBUTE = ARGUMENT_ATTRIBUTE,
    STREAM = ARGUMENT_STREAM,
    GRAPH = ARGUMENT_GRAPH,
    EVENT = ARGUMENT_EVENT,
    TO = ARGUMENT_TO,
    FROM = ARGUMENT_FROM,
    DEVICE_TO = ARGUMENT_DEVICE_TO,
    HOST_FROM = ARGUMENT_HOST_FROM,
    HOST_TO = ARGUMENT_HOST_TO,
    DEVICE_FROM = ARGUMENT_DEVICE_FROM,
    OTHER = ARGUMENT_OTHER,
    ROWS = ARGUMENT_ROWS,
    POINTER = ARGUMENT_POINTER,
    DEVICE = PARAMETER_DEVICE,
    CONTEXT = PARAMETER_CONTEXT,
    KERNEL_ARGUMENTS = PARAMETER_KERNEL_ARGUMENTS,
    EXTRA = PARAMETER_EXTRA,
    CONFIG = PARAMETER_CONFIG,
    COPY_3D = PARAMETER_COPY_3D,
    COPY_3D_PEER = PARAMETER_COPY_3D_PEER,
    BATCH_COPY = PARAMETER_BATCH_COPY,
    BATCH_COPIES = PARAMETER_BATCH_COPIES,
    DESTINATIONS = PARAMETER_DESTINATIONS,
    SOURCES = PARAMETER_SOURCES,
    SIZES = PARAMETER_SIZES,
    COUNT = PARAMETER_COUNT,
    WIDTH_16 = PARAMETER_WIDTH_16,
    WIDTH_32 = PARAMETER_WIDTH_32,
    PITCH = PARAMETER_PITCH,
    WIDTH = PARAMETER_WIDTH,
    HEIGHT = PARAMETER_HEIGHT,
    SECOND_RESULT = PARAMETER_SECOND_RESULT,
    FLAGS = PARAMETER_FLAGS,
    POOL = PARAMETER_POOL,
    VALUE_32 = PARAMETER_VALUE_32,
    VALUE_64 = PARAMETER_VALUE_64,
    HOST_FUNCTION = PARAMETER_HOST_FUNCTION,
    DATA = PARAMETER_DATA,
    DEFINITION = PARAMETER_DEFINITION,
    KERNEL_NODE = PARAMETER_KERNEL_NODE,
    FILL_NODE = PARAMETER_FILL_NODE,
    HOST_NODE = PARAMETER_HOST_NODE,
    ALLOCATION_NODE = PARAMETER_ALLOCATION_NODE,
    ANY_NODE = PARAMETER_ANY_NODE,
    NODE = PARAMETER_NODE,
    DETAILS = PARAMETER_DETAILS
};
#define SHAPE NUMBER, NUMBER, NUMBER, NUMBER, NUMBER, NUMBER, NUMBER

/* clang-format off */
#define ROW(name, operation, sync, ...) {name, operation, sync, {__VA_ARGS__}, FOR_ALL, 0}
#define SINCE(version, name, operation, sync, ...) {name, operation, sync, {__VA_ARGS__}, FOR_ALL, version}
#define ONLY(feature, name, operation, sync, ...) {name, operation, sync, {__VA_ARGS__}, feature, 0}

static const struct driver_function functions[] = {
    ROW("cuGetProcAddress", OP_LOOK_UP, SYNC_NONE, 0),
    ROW("cuInit", OP_START, SYNC_NONE, 0),
    ROW("cuCtxCreate", OP_CREATE_CONTEXT, SYNC_NONE, RESULT),
    ROW("cuDevicePrimaryCtxRetain", OP_RETAIN_CONTEXT, SYNC_NONE, RESULT, DEVICE),
    ROW("cuCtxFromGreenCtx", OP_CONVERT_CONTEXT, SYNC_NONE, RESULT),
    ROW("cuCtxDestroy", OP_DESTROY_CONTEXT, SYNC_NONE, CONTEXT),
    ROW("cuDevicePrimaryCtxReset", OP_RESET_CONTEXT, SYNC_NONE, DEVICE),
    ROW("cuDevicePrimaryCtxRelease", OP_RELEASE_CONTEXT, SYNC_NONE, DEVICE),
    ROW("cuCtxSetLimit", OP_SET_LIMIT, SYNC_NONE, NUMBER, SIZE),
    ROW("cuModuleUnload", OP_UNLOAD, SYNC_CONTEXT, DATA),
    ROW("cuLibraryUnload", OP_UNLOAD, SYNC_CONTEXT, DATA),
    ROW("cuFuncSetAttribute", OP_OTHER, SYNC_NONE, KERNEL, ATTRIBUTE, NUMBER),
    ROW("cuKernelSetAttribute", OP_OTHER, SYNC_NONE, ATTRIBUTE, NUMBER, KERNEL, DEVICE),

    ROW("cuLaunchKernel", OP_LAUNCH, SYNC_NONE, KERNEL, SHAPE, STREAM, KERNEL_ARGUMENTS, EXTRA),
    ROW("cuLaunchCooperativeKernel", OP_LAUNCH, SYNC_NONE, KERNEL, SHAPE, STREAM, KERNEL_ARGUMENTS),
    ROW("cuLaunchKernelEx", OP_LAUNCH, SYNC_NONE, CONFIG, KERNEL, KERNEL_ARGUMENTS, EXTRA),
    ROW("cuGraphLaunch", OP_LAUNCH_GRAPH, SYNC_NONE, GRAPH, STREAM),
    ROW("cuLaunchCooperativeKernelMultiDevice", OP_LAUNCH_OBSOLETE, SYNC_NONE, 0),
    ROW("cuLaunchGrid*", OP_LAUNCH_OBSOLETE, SYNC_NONE, 0),
    ROW("cuLaunch", OP_LAUNCH_OBSOLETE, SYNC_NONE, 0),

    SINCE(13000, "cuCtxSynchronize", OP_WAIT_CONTEXT, SYNC_PURE, CONTEXT),
    ROW("cuCtxSynchronize", OP_WAIT_CONTEXT, SYNC_PURE, 0),
    ROW("cuStreamSynchronize", OP_WAIT_STREAM, SYNC_PURE, STREAM),
    ROW("cuStreamQuery", OP_WAIT_STREAM, SYNC_PURE, STREAM),
    ROW("cuEventSynchronize", OP_WAIT_EVENT, SYNC_PURE, EVENT),
    ROW("cuEventQuery", OP_WAIT_EVENT, SYNC_PURE, EVENT),
    ROW("cuEventElapsedTime", OP_TIME_EVENTS, SYNC_PURE, RESULT, EVENT, EVENT),

    ROW("cuMemcpyAsync", OP_COPY, SYNC_POSSIBLE, TO, FROM, SIZE, STREAM),
    ROW("cuMemcpyHtoDAsync", OP_COPY, SYNC_POSSIBLE, DEVICE_TO, HOST_FROM, SIZE, STREAM),
    ROW("cuMemcpyDtoHAsync", OP_COPY, SYNC_POSSIBLE, HOST_TO, DEVICE_FROM, SIZE, STREAM),
    ROW("cuMemcpyDtoDAsync", OP_COPY, SYNC_POSSIBLE, DEVICE_TO, DEVICE_FROM, SIZE, STREAM),
    ROW("cuMemcpyHtoAAsync", OP_COPY, SYNC_POSSIBLE, OTHER, OTHER, HOST_FROM, SIZE, STREAM),
    ROW("cuMemcpyAtoHAsync", OP_COPY, SYNC_POSSIBLE, HOST_TO, OTHER, OTHER, SIZE, STREAM),
    ROW("cuMemcpyPeerAsync", OP_COPY, SYNC_POSSIBLE, DEVICE_TO, CONTEXT, DEVICE_FROM, CONTEXT, SIZE, STREAM),
    ROW("cuMemcpyWithAttributesAsync", OP_COPY, SYNC_POSSIBLE, TO, FROM, SIZE, OTHER, STREAM),
    ROW("cuMemcpy2DAsync", OP_COPY, SYNC_POSSIBLE, ROWS, STREAM),
    ROW("cuMemcpy3DAsync", OP_COPY, SYNC_POSSIBLE, COPY_3D, STREAM),
    ROW("cuMemcpy3DPeerAsync", OP_COPY, SYNC_POSSIBLE, COPY_3D_PEER, STREAM),
    ROW("cuMemcpy3DWithAttributesAsync", OP_COPY, SYNC_POSSIBLE, BATCH_COPY, OTHER, STREAM),
    SINCE(13000, "cuMemcpyBatchAsync", OP_COPY, SYNC_POSSIBLE, DESTINATIONS, SOURCES, SIZES, COUNT, OTHER, OTHER, OTHER, STREAM),
    ROW("cuMemcpyBatchAsync", OP_COPY, SYNC_POSSIBLE, DESTINATIONS, SOURCES, SIZES, COUNT, OTHER, OTHER, OTHER, OTHER, STREAM),
    SINCE(13000, "cuMemcpy3DBatchAsync", OP_COPY, SYNC_POSSIBLE, COUNT, BATCH_COPIES, OTHER, STREAM),
    ROW("cuMemcpy3DBatchAsync", OP_COPY, SYNC_POSSIBLE, COUNT, BATCH_COPIES, OTHER, OTHER, STREAM),
    ROW("cuFabricCpyBatchAsync", OP_COPY, SYNC_POSSIBLE, COUNT, OTHER, OTHER, STREAM),
    ROW("cuMemcpy*Async", OP_OTHER, SYNC_POSSIBLE, 0),
    ROW("cuMemcpy", OP_COPY, SYNC_STREAM, TO, FROM, SIZE),
    ROW("cuMemcpyHtoD", OP_COPY, SYNC_STREAM, DEVICE_TO, HOST_FROM, SIZE),
    ROW("cuMemcpyDtoH", OP_COPY, SYNC_STREAM, HOST_TO, DEVICE_FROM, SIZE),
    ROW("cuMemcpyDtoD", OP_COPY, SYNC_STREAM, DEVICE_TO, DEVICE_FROM, SIZE),
    ROW("cuMemcpyHtoA", OP_COPY, SYNC_STREAM, OTHER, OTHER, HOST_FROM, SIZE),
    ROW("cuMemcpyAtoH", OP_COPY, SYNC_STREAM, HOST_TO, OTHER, OTHER, SIZE),
    ROW("cuMemcpyDtoA", OP_COPY, SYNC_STREAM, OTHER, OTHER, DEVICE_FROM, SIZE),
    ROW("cuMemcpyAtoD", OP_COPY, SYNC_STREAM, DEVICE_TO, OTHER, OTHER, SIZE),
    ROW("cuMemcpyPeer", OP_COPY, SYNC_STREAM, DEVICE_TO, CONTEXT, DEVICE_FROM, CONTEXT, SIZE),
    ROW("cuMemcpy2D*", OP_COPY, SYNC_STREAM, ROWS),
    ROW("cuMemcpy3D", OP_COPY, SYNC_STREAM, COPY_3D),
    ROW("cuMemcpy3DPeer", OP_COPY, SYNC_STREAM, COPY_3D_PEER),
    ROW("cuMemcpy*", OP_COPY, SYNC_STREAM, 0),
    ROW("cuMemsetD8Async", OP_FILL, SYNC_POSSIBLE, DEVICE_TO, NUMBER, SIZE, STREAM),
    ROW("cuMemsetD16Async", OP_FILL, SYNC_POSSIBLE, DEVICE_TO, NUMBER, WIDTH_16, STREAM),
    ROW("cuMemsetD32Async", OP_FILL, SYNC_POSSIBLE, DEVICE_TO, NUMBER, WIDTH_32, STREAM),
    ROW("cuMemsetD2D8Async", OP_FILL, SYNC_POSSIBLE, DEVICE_TO, PITCH, NUMBER, WIDTH, HEIGHT, STREAM),
    ROW("cuMemsetD2D16Async", OP_FILL, SYNC_POSSIBLE, DEVICE_TO, PITCH, NUMBER, WIDTH_16, HEIGHT, STREAM),
    ROW("cuMemsetD2D32Async", OP_FILL, SYNC_POSSIBLE, DEVICE_TO, PITCH, NUMBER, WIDTH_32, HEIGHT, STREAM),
    ROW("cuMemsetD8", OP_FILL, SYNC_POSSIBLE, DEVICE_TO, NUMBER, SIZE),
    ROW("cuMemsetD16", OP_FILL, SYNC_POSSIBLE, DEVICE_TO, NUMBER, WIDTH_16),
    ROW("cuMemsetD32", OP_FILL, SYNC_POSSIBLE, DEVICE_TO, NUMBER, WIDTH_32),
    ROW("cuMemsetD2D8", OP_FILL, SYNC_POSSIBLE, DEVICE_TO, PITCH, NUMBER, WIDTH, HEIGHT),
    ROW("cuMemsetD2D16", OP_FILL, SYNC_POSSIBLE, DEVICE_TO, PITCH, NUMBER, WIDTH_16, HEIGHT),
    ROW("cuMemsetD2D32", OP_FILL, SYNC_POSSIBLE, DEVICE_TO, PITCH, NUMBER, WIDTH_32, HEIGHT),

    ROW("cuMemAlloc", OP_ALLOCATE, SYNC_NONE, RESULT, SIZE),
    ROW("cuMemAllocPitch", OP_ALLOCATE_ROWS, SYNC_NONE, RESULT, SECOND_RESULT, WIDTH, HEIGHT, FLAGS),
    ROW("cuMemAllocManaged", OP_ALLOCATE_MANAGED, SYNC_NONE, RESULT, SIZE, FLAGS),
    ROW("cuMemAllocHost", OP_ALLOCATE_PINNED, SYNC_NONE, RESULT, SIZE),
    ROW("cuMemHostAlloc", OP_ALLOCATE_PINNED, SYNC_NONE, RESULT, SIZE, FLAGS),
    ROW("cuMemAllocAsync", OP_ALLOCATE_FROM_POOL, SYNC_NONE, RESULT, SIZE, STREAM),
    ROW("cuMemAllocFromPoolAsync", OP_ALLOCATE_FROM_POOL, SYNC_NONE, RESULT, SIZE, POOL, STREAM),
    ROW("cuMemHostRegister", OP_REGISTER, SYNC_NONE, POINTER, SIZE),
    ROW("cuMemCreate", OP_CREATE_PAGES, SYNC_NONE, RESULT, SIZE),
    ROW("cuMemMap", OP_MAP, SYNC_NONE, POINTER, SIZE),
    ROW("cuIpcOpenMemHandle", OP_OPEN_SHARED, SYNC_NONE, RESULT),
    ROW("cuMemPoolImportPointer", OP_BORROW, SYNC_NONE, RESULT, POOL),
    ROW("cuModuleGetGlobal", OP_BORROW, SYNC_NONE, RESULT),
    ROW("cuLibraryGetGlobal", OP_BORROW, SYNC_NONE, RESULT),
    ROW("cuLibraryGetManaged", OP_BORROW, SYNC_NONE, RESULT),
    ROW("cuExternalMemoryGetMappedBuffer", OP_BORROW, SYNC_NONE, RESULT),
    ROW("cuGraphicsResourceGetMappedPointer", OP_BORROW, SYNC_NONE, RESULT),
    ROW("cuMemFree", OP_FREE, SYNC_CONTEXT, POINTER),
    ROW("cuMemFreeAsync", OP_FREE, SYNC_NONE, POINTER, STREAM),
    ROW("cuMemFreeHost", OP_FREE_HOST, SYNC_CONTEXT, POINTER),
    ROW("cuMemHostUnregister", OP_FREE_HOST, SYNC_CONTEXT, POINTER),
    ROW("cuIpcCloseMemHandle", OP_CLOSE_SHARED, SYNC_NONE, POINTER),
    ROW("cuMemUnmap", OP_UNMAP, SYNC_NONE, POINTER, SIZE),
    ROW("cuArrayDestroy", OP_OTHER, SYNC_CONTEXT, 0),
    ROW("cuMipmappedArrayDestroy", OP_OTHER, SYNC_CONTEXT, 0),
    ROW("cuMemGetInfo", OP_QUERY_FREE_MEMORY, SYNC_NONE, RESULT),
    SINCE(12020, "cuMemPrefetchAsync", OP_OTHER_WORK, SYNC_NONE, POINTER, SIZE, OTHER, OTHER, STREAM),
    ROW("cuMemPrefetchAsync", OP_OTHER_WORK, SYNC_NONE, POINTER, SIZE, OTHER, STREAM),
    ROW("cuMem*PrefetchBatchAsync", OP_OTHER_WORK, SYNC_NONE, OTHER, OTHER, COUNT, OTHER, OTHER, OTHER, OTHER, STREAM),
    ROW("cuMemDiscardBatchAsync", OP_OTHER_WORK, SYNC_NONE, OTHER, OTHER, COUNT, OTHER, STREAM),
    ROW("cuMemBatchDecompressAsync", OP_OTHER_WORK, SYNC_NONE, OTHER, COUNT, FLAGS, OTHER, STREAM),
    ROW("cuMemMapArrayAsync", OP_OTHER_WORK, SYNC_NONE, OTHER, NUMBER, STREAM),
    ROW("cuGraphUpload", OP_OTHER_WORK, SYNC_NONE, GRAPH, STREAM),
    ROW("cuStreamAttachMemAsync", OP_OTHER_WORK, SYNC_NONE, STREAM, POINTER, SIZE),
    ROW("cuGraphics*apResources", OP_OTHER_WORK, SYNC_NONE, NUMBER, OTHER, STREAM),

    ROW("cuStreamCreate*", OP_MAKE_STREAM, SYNC_NONE, RESULT, FLAGS),
    ROW("cuGreenCtxStreamCreate", OP_MAKE_STREAM, SYNC_NONE, RESULT, OTHER, FLAGS),
    ROW("cuStreamDestroy", OP_DESTROY_HANDLE, SYNC_NONE, STREAM),
    ROW("cuStreamWaitEvent", OP_AWAIT_EVENT, SYNC_NONE, STREAM, EVENT),
    ROW("cuStreamWaitValue32", OP_AWAIT_VALUE, SYNC_NONE, STREAM, POINTER, VALUE_32),
    ROW("cuStreamWaitValue64", OP_AWAIT_VALUE, SYNC_NONE, STREAM, POINTER, VALUE_64),
    ROW("cuStreamWriteValue*", OP_SIGNAL, SYNC_NONE, STREAM),
    ROW("cuStreamBatchMemOp", OP_SIGNAL, SYNC_NONE, STREAM),
    ROW("cuSignalExternalSemaphoresAsync", OP_SIGNAL, SYNC_NONE, OTHER, OTHER, NUMBER, STREAM),
    ROW("cuWaitExternalSemaphoresAsync", OP_OTHER_WORK, SYNC_NONE, OTHER, OTHER, NUMBER, STREAM),
    ROW("cuStreamAddCallback", OP_CALLBACK, SYNC_NONE, STREAM, HOST_FUNCTION, DATA),
    ROW("cuLaunchHostFunc", OP_HOST_FUNCTION, SYNC_NONE, STREAM, HOST_FUNCTION, DATA),
    ROW("cuEventCreate", OP_MAKE_EVENT, SYNC_NONE, RESULT, FLAGS),
    ROW("cuIpcOpenEventHandle", OP_OPEN_EVENT, SYNC_NONE, RESULT),
    ROW("cuEventRecord*", OP_RECORD_EVENT, SYNC_NONE, EVENT, STREAM),
    ROW("cuEventDestroy", OP_DESTROY_HANDLE, SYNC_NONE, EVENT),

    ROW("cuStreamBegin*[Cc]apture*", OP_BEGIN_CAPTURE, SYNC_NONE, STREAM),
    ROW("cuStreamEndCapture*", OP_END_CAPTURE, SYNC_NONE, STREAM),
    ROW("cuGraphAddKernelNode", OP_ADD_NODE, SYNC_NONE, RESULT, DEFINITION, OTHER, COUNT, KERNEL_NODE),
    ROW("cuGraphAddMemcpyNode", OP_ADD_NODE, SYNC_NONE, RESULT, DEFINITION, OTHER, COUNT, COPY_3D, CONTEXT),
    ROW("cuGraphAddMemsetNode", OP_ADD_NODE, SYNC_NONE, RESULT, DEFINITION, OTHER, COUNT, FILL_NODE, CONTEXT),
    ROW("cuGraphAddHostNode", OP_ADD_NODE, SYNC_NONE, RESULT, DEFINITION, OTHER, COUNT, HOST_NODE),
    ROW("cuGraphAddMemAllocNode", OP_ADD_NODE, SYNC_NONE, RESULT, DEFINITION, OTHER, COUNT, ALLOCATION_NODE),
    ROW("cuGraphAddBatchMemOpNode", OP_ADD_NODE, SYNC_NONE, RESULT, DEFINITION),
    ROW("cuGraphAddExternalSemaphoresSignalNode", OP_ADD_NODE, SYNC_NONE, RESULT, DEFINITION),
    SINCE(12030, "cuGraphAddNode", OP_ADD_NODE, SYNC_NONE, RESULT, DEFINITION, OTHER, OTHER, COUNT, ANY_NODE),
    ROW("cuGraphAddNode", OP_ADD_NODE, SYNC_NONE, RESULT, DEFINITION, OTHER, COUNT, ANY_NODE),
    ROW("cuGraphMemcpyNodeSetParams", OP_SET_NODE, SYNC_NONE, NODE, COPY_3D),
    ROW("cuGraphHostNodeSetParams", OP_SET_NODE, SYNC_NONE, NODE, HOST_NODE),
    ROW("cuGraphNodeSetParams", OP_SET_NODE, SYNC_NONE, NODE, ANY_NODE),
    ROW("cuGraphHostNodeGetParams", OP_READ_NODE, SYNC_NONE, NODE, HOST_NODE),
    ROW("cuGraphNodeGetParams", OP_READ_NODE, SYNC_NONE, NODE, ANY_NODE),
    ROW("cuGraphInstantiate*", OP_INSTANTIATE, SYNC_NONE, RESULT, DEFINITION),
    ROW("cuGraphExecUpdate", OP_UPDATE_GRAPH, SYNC_NONE, GRAPH, DEFINITION),
    ROW("cuGraphExecKernelNodeSetParams", OP_UPDATE_NODE, SYNC_NONE, GRAPH, NODE, KERNEL_NODE),
    ROW("cuGraphExecMemcpyNodeSetParams", OP_UPDATE_NODE, SYNC_NONE, GRAPH, NODE, COPY_3D, CONTEXT),
    ROW("cuGraphExecMemsetNodeSetParams", OP_UPDATE_NODE, SYNC_NONE, GRAPH, NODE, FILL_NODE, CONTEXT),
    ROW("cuGraphExecHostNodeSetParams", OP_UPDATE_NODE, SYNC_NONE, GRAPH, NODE, HOST_NODE),
    ROW("cuGraphExecNodeSetParams", OP_UPDATE_NODE, SYNC_NONE, GRAPH, NODE, ANY_NODE),
    ROW("cuGraphExecChildGraphNodeSetParams", OP_UPDATE_NODE, SYNC_NONE, GRAPH, NODE, DEFINITION),
    ROW("cuGraphExecDestroy", OP_DESTROY_HANDLE, SYNC_NONE, GRAPH),

    ONLY(FOR_GUARD, "cuPointerGetAttribute", OP_QUERY_POINTER, SYNC_NONE, RESULT, FLAGS, POINTER),
    ONLY(FOR_GUARD, "cuPointerGetAttributes", OP_QUERY_POINTERS, SYNC_NONE, FLAGS, DETAILS, RESULT, POINTER),
    ONLY(FOR_GUARD, "cuPointerSetAttribute", OP_SET_POINTER_ATTRIBUTE, SYNC_NONE, DETAILS, FLAGS, POINTER),
    ONLY(FOR_GUARD, "cuMemGetAddressRange", OP_QUERY_RANGE, SYNC_NONE, RESULT, SECOND_RESULT, POINTER),
    ONLY(FOR_GUARD, "cuMemRetainAllocationHandle", OP_QUERY_PAGES, SYNC_NONE, RESULT, POINTER),
    ONLY(FOR_GUARD, "cuMemHostGetFlags", OP_QUERY_HOST_FLAGS, SYNC_NONE, RESULT, POINTER),
    ONLY(FOR_GUARD, "cuMemAdvise", OP_USE_MANAGED_RANGE, SYNC_NONE, POINTER, SIZE),
    ONLY(FOR_GUARD, "cuMemRangeGetAttribute", OP_USE_MANAGED_RANGE, SYNC_NONE, OTHER, OTHER, NUMBER, POINTER, SIZE),
    ONLY(FOR_GUARD, "cuMemRangeGetAttributes", OP_USE_MANAGED_RANGE, SYNC_NONE, OTHER, OTHER, OTHER, OTHER, POINTER, SIZE),
    ONLY(FOR_GUARD, "cuMemPoolCreate", OP_MAKE_POOL, SYNC_NONE, RESULT, DETAILS),
    ONLY(FOR_GUARD, "cuMemPoolGetAttribute", OP_QUERY_POOL, SYNC_NONE, POOL, FLAGS, RESULT),
    ONLY(FOR_GUARD, "cuMemPoolSetAttribute", OP_SET_POOL_ATTRIBUTE, SYNC_NONE, POOL, FLAGS),
    ONLY(FOR_GUARD, "cuMemPoolSetAccess", OP_SHARE_POOL, SYNC_NONE, POOL, DETAILS, COUNT),
    ONLY(FOR_GUARD, "cuCtxEnablePeerAccess", OP_ENABLE_PEER, SYNC_NONE, CONTEXT),
    ONLY(FOR_GUARD, "cuIpcGetMemHandle", OP_SHARE, SYNC_NONE, RESULT, POINTER),
    ONLY(FOR_GUARD, "cuTexObjectCreate", OP_MAKE_TEXTURE, SYNC_NONE, RESULT, DETAILS),
    ONLY(FOR_GUARD, "cuGraphMemsetNodeSetParams", OP_SET_NODE, SYNC_NONE, NODE, FILL_NODE),
    ONLY(FOR_GUARD, "cuGraphMemcpyNodeGetParams", OP_READ_NODE, SYNC_NONE, NODE, COPY_3D),

    ONLY(FOR_ACCESSES, "cuModuleLoad", OP_LOAD_FILE, SYNC_LOADING, RESULT, DATA),
    ONLY(FOR_ACCESSES, "cuModuleLoad*", OP_LOAD_IMAGE, SYNC_LOADING, RESULT, DATA),
    ONLY(FOR_ACCESSES, "cuLibraryLoadFromFile", OP_LOAD_FILE, SYNC_LOADING, RESULT, DATA),
    ONLY(FOR_ACCESSES, "cuLibraryLoadData", OP_LOAD_IMAGE, SYNC_LOADING, RESULT, DATA),
    ONLY(FOR_ACCESSES, "cuLibraryGetModule", OP_FIND_CODE, SYNC_LOADING, RESULT, DATA),
    ONLY(FOR_ACCESSES, "cuKernelGetFunction", OP_FIND_CODE, SYNC_LOADING, RESULT, KERNEL),
    ONLY(FOR_ACCESSES, "cu*CtxRecordEvent", OP_ORDER_CONTEXT, SYNC_NONE, 0),
    ONLY(FOR_ACCESSES, "cu*CtxWaitEvent", OP_ORDER_CONTEXT, SYNC_NONE, 0),
    ONLY(FOR_ACCESSES, "cuGraphNodeSetEnabled", OP_SWITCH_NODE, SYNC_NONE, GRAPH, NODE, FLAGS),
    ONLY(FOR_ACCESSES, "cuGraphExecEvent*NodeSetEvent", OP_SWITCH_NODE, SYNC_NONE, GRAPH, NODE, EVENT),

    ONLY(FOR_HANG, "cuModuleLoad*", OP_LOAD, SYNC_LOADING, 0),
    ONLY(FOR_HANG, "cuModuleGetFunction", OP_LOAD, SYNC_LOADING, 0),
    ONLY(FOR_HANG, "cuLibraryLoad*", OP_LOAD, SYNC_LOADING, 0),
    ONLY(FOR_HANG, "cuLibraryGetModule", OP_LOAD, SYNC_LOADING, 0),
    ONLY(FOR_HANG, "cuKernelGetFunction", OP_LOAD, SYNC_LOADING, OTHER, KERNEL),
    ONLY(FOR_HANG, "cuKernelGetAttribute", OP_LOAD, SYNC_LOADING, OTHER, OTHER, KERNEL),
    ONLY(FOR_HANG, "cuFuncGetAttribute", OP_LOAD, SYNC_LOADING, OTHER, OTHER, KERNEL),
    ONLY(FOR_HANG, "cuFuncLoad", OP_LOAD, SYNC_LOADING, KERNEL),
    ONLY(FOR_HANG, "cuOccupancyMaxPotentialBlockSize*", OP_LOAD, SYNC_LOADING, OTHER, OTHER, KERNEL),
    ONLY(FOR_HANG, "cuOccupancy*", OP_LOAD, SYNC_LOADING, OTHER, KERNEL),
    ONLY(FOR_HANG, "cuGreenCtxDestroy", OP_OTHER, SYNC_CONTEXT, 0),
    ONLY(FOR_HANG, "cuCtxDetach", OP_OTHER, SYNC_CONTEXT, 0),

    ONLY(FOR_ERROR_PATHS, "cuArrayCreate", OP_OTHER, SYNC_NONE, RESULT),
    ONLY(FOR_ERROR_PATHS, "cuArray3DCreate", OP_OTHER, SYNC_NONE, RESULT),
    ONLY(FOR_ERROR_PATHS, "cuMipmappedArrayCreate", OP_OTHER, SYNC_NONE, RESULT),
    ONLY(FOR_ERROR_PATHS, "cuGraphCreate", OP_OTHER, SYNC_NONE, RESULT),
    ONLY(FOR_ERROR_PATHS, "cuGraphClone", OP_OTHER, SYNC_NONE, RESULT, DEFINITION),
    ONLY(FOR_ERROR_PATHS, "cuGraphDestroy", OP_OTHER, SYNC_NONE, DEFINITION),
    ONLY(FOR_ERROR_PATHS, "cuMemRelease", OP_OTHER, SYNC_NONE, OTHER),

    ONLY(FOR_STRICT_CALLS, "cuModuleLoad*", OP_OTHER, SYNC_NONE, 0),
    ONLY(FOR_STRICT_CALLS, "cuModuleGetFunction", OP_OTHER, SYNC_NONE, 0),
    ONLY(FOR_STRICT_CALLS, "cuLibraryLoad*", OP_OTHER, SYNC_NONE, 0),
    ONLY(FOR_STRICT_CALLS, "cuLibraryGetModule", OP_OTHER, SYNC_NONE, 0),
    ONLY(FOR_STRICT_CALLS, "cuLibraryGetKernel", OP_OTHER, SYNC_NONE, 0),
    ONLY(FOR_STRICT_CALLS, "cuKernelGetFunction", OP_OTHER, SYNC_NONE, OTHER, KERNEL),
};
/* clang-format on */

static const struct other_function {
    const char *library;
    struct driver_function function;
} others[] = {
    {"libnvrtc.", ROW("nvrtcCompileProgram", OP_COMPILE, SYNC_NONE, 0)},
    {"libnvJitLink.", ROW("nvJitLinkCreate*", OP_COMPILE, SYNC_NONE, 0)},
    {"libnvJitLink.", ROW("nvJitLinkAddData*", OP_COMPILE, SYNC_NONE, 0)},
    {"libnvJitLink.", ROW("nvJitLinkAddFile*", OP_COMPILE, SYNC_NONE, 0)},
    {"libnvJitLink.", ROW("nvJitLinkComplete*", OP_COMPILE, SYNC_NONE, 0)},
    {"libcupti.", ROW("cuptiSubscribe*", OP_ATTACH_PROFILER, SYNC_NONE, 0)},
    {"libcupti.", ROW("cuptiActivityEnable*", OP_ATTACH_PROFILER, SYNC_NONE, 0)},
};

static bool is_wanted[FEATURE_COUNT] = {[FOR_ALL] = true};

void intercept_also(enum feature feature)
{
    is_wanted[feature] = true;
}

/* Every import of every module is asked about, so the first letters rule most out. */
static const struct other_function *find_other(const char *symbol)
{
    static const struct other_function nccl = {NCCL_FILE, ROW("nccl*", OP_NCCL, SYNC_NONE, 0)};
    if (starts_with(symbol, "nccl"))
        return find_nccl_function(symbol) ? &nccl : NULL;
    const char *const name = symbol + strspn(symbol, "_");
    const bool may_match = starts_with(name, "nv") || starts_with(name, "cupti");
    for (size_t i = 0; may_match && i < COUNT_OF(others); i++)
        if (fnmatch(others[i].function.name, name, 0) == 0)
            return &others[i];
    return NULL;
}

const char *library_of_function(const char *symbol)
{
    const struct other_function *const other = find_other(symbol);
    return other ? other->library : NULL;
}

const struct driver_function *find_driver_function(const char *symbol, int version)
{
    const struct other_function *const other = find_other(symbol);
    if (other)
        return &other->function;
    if (symbol[0] != 'c' || symbol[1] != 'u' || symbol[2] < 'A' || symbol[2] > 'Z')
        return NULL;
    const size_t length = strcspn(symbol, "_");
    const char *const suffix = symbol + length;
    if (*suffix && !starts_with(suffix, "_v") && !starts_with(suffix, "_pt"))
        return NULL;
    if (starts_with(suffix, "_v"))
        version = INT_MAX;
    char name[64];
    FORMAT(name, "%.*s", (int)length, symbol);
    for (const struct driver_function *row = functions; row < functions + COUNT_OF(functions);
         row++)
        if (is_wanted[row->feature] && row->since <= version && fnmatch(row->name, name, 0) == 0)
            return row;
    return NULL;
}
