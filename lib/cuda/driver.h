/* The CUDA driver, found at run time, and typed by NVIDIA's headers. Each entry point is taken at a
 * fixed version, so that one binary serves CUDA 12 and 13. */
#ifndef CUDA_DRIVER_H
#define CUDA_DRIVER_H

#include "cuda/types.h"

#include <stdbool.h>
#include <stddef.h>

/* X(member, function, the suffix of its symbol, the version of its type) */
/* clang-format off */
#define DRIVER_FUNCTIONS(X) \
    X(init, cuInit, , 2000) \
    X(version, cuDriverGetVersion, , 2020) \
    X(error_string, cuGetErrorString, , 6000) \
    X(device_count, cuDeviceGetCount, , 2000) \
    X(device_name, cuDeviceGetName, , 2000) \
    X(device_attribute, cuDeviceGetAttribute, , 2000) \
    X(device_bus_id, cuDeviceGetPCIBusId, , 4010) \
    X(device_memory, cuDeviceTotalMem, _v2, 3020) \
    X(primary_retain, cuDevicePrimaryCtxRetain, , 7000) \
    X(primary_state, cuDevicePrimaryCtxGetState, , 7000) \
    X(context_current, cuCtxGetCurrent, , 4000) \
    X(context_set, cuCtxSetCurrent, , 4000) \
    X(context_push, cuCtxPushCurrent, _v2, 4000) \
    X(context_pop, cuCtxPopCurrent, _v2, 4000) \
    X(context_device, cuCtxGetDevice, , 2000) \
    X(context_id, cuCtxGetId, , 12000) \
    X(context_wait, cuCtxSynchronize, , 2000) \
    X(context_record_event, cuCtxRecordEvent, , 12050) \
    X(context_limit, cuCtxGetLimit, , 3010) \
    X(memory_range, cuMemGetAddressRange, _v2, 3020) \
    X(memory_info, cuMemGetInfo, _v2, 3020) \
    X(memory_allocate, cuMemAlloc, _v2, 3020) \
    X(managed_allocate, cuMemAllocManaged, , 6000) \
    X(memory_free, cuMemFree, _v2, 3020) \
    X(memory_set, cuMemsetD8Async, , 3020) \
    X(memory_set_words, cuMemsetD32Async, , 3020) \
    X(memory_granule, cuMemGetAllocationGranularity, , 10020) \
    X(memory_create, cuMemCreate, , 10020) \
    X(memory_release, cuMemRelease, , 10020) \
    X(memory_map, cuMemMap, , 10020) \
    X(memory_unmap, cuMemUnmap, , 10020) \
    X(memory_grant, cuMemSetAccess, , 10020) \
    X(memory_export, cuMemExportToShareableHandle, , 10020) \
    X(memory_import, cuMemImportFromShareableHandle, , 10020) \
    X(external_import, cuImportExternalMemory, , 10000) \
    X(external_map, cuExternalMemoryGetMappedBuffer, , 10000) \
    X(external_destroy, cuDestroyExternalMemory, , 10000) \
    X(address_reserve, cuMemAddressReserve, , 10020) \
    X(device_pool, cuDeviceGetMemPool, , 11020) \
    X(default_pool, cuDeviceGetDefaultMemPool, , 11020) \
    X(copy_to_host, cuMemcpyDtoHAsync, _v2, 3020) \
    X(peer_copy, cuMemcpyPeer, , 4000) \
    X(peer_copy_per_thread, cuMemcpyPeer, _ptds, 7000_ptds) \
    X(peer_copy_async, cuMemcpyPeerAsync, , 4000) \
    X(peer_copy_3d, cuMemcpy3DPeer, , 4000) \
    X(peer_copy_3d_per_thread, cuMemcpy3DPeer, _ptds, 7000_ptds) \
    X(peer_copy_3d_async, cuMemcpy3DPeerAsync, , 4000) \
    X(array_shape, cuArray3DGetDescriptor, _v2, 3020) \
    X(module_load, cuModuleLoadData, , 2000) \
    X(module_function, cuModuleGetFunction, , 2000) \
    X(module_variable, cuModuleGetGlobal, _v2, 3020) \
    X(library_variable, cuLibraryGetGlobal, , 12000) \
    X(library_managed, cuLibraryGetManaged, , 12000) \
    X(link_create, cuLinkCreate, _v2, 6050) \
    X(link_add, cuLinkAddData, _v2, 6050) \
    X(link_complete, cuLinkComplete, , 5050) \
    X(link_destroy, cuLinkDestroy, , 5050) \
    X(launch, cuLaunchKernel, , 4000) \
    X(host_register, cuMemHostRegister, _v2, 6050) \
    X(host_unregister, cuMemHostUnregister, , 4000) \
    X(host_allocate, cuMemHostAlloc, , 2020) \
    X(host_address, cuMemHostGetDevicePointer, _v2, 3020) \
    X(host_free, cuMemFreeHost, , 2000) \
    X(stream_create, cuStreamCreate, , 2000) \
    X(stream_create_urgent, cuStreamCreateWithPriority, , 5050) \
    X(stream_wait, cuStreamSynchronize, , 2000) \
    X(stream_write_value, cuStreamWriteValue32, _v2, 11070) \
    X(stream_query, cuStreamQuery, , 2000) \
    X(stream_context, cuStreamGetCtx, , 9020) \
    X(stream_contexts, cuStreamGetCtx, _v2, 12050) \
    X(context_of_green, cuCtxFromGreenCtx, , 12040) \
    X(stream_capturing, cuStreamIsCapturing, , 10000) \
    X(stream_capture_state, cuStreamGetCaptureInfo, _v3, 12030) \
    X(stream_wait_event, cuStreamWaitEvent, , 3020) \
    X(stream_wait_value, cuStreamWaitValue32, _v2, 11070) \
    X(swap_capture_mode, cuThreadExchangeStreamCaptureMode, , 10010) \
    X(event_create, cuEventCreate, , 2000) \
    X(event_destroy, cuEventDestroy, _v2, 4000) \
    X(event_record, cuEventRecordWithFlags, , 11010) \
    X(event_query, cuEventQuery, , 2000) \
    X(event_wait, cuEventSynchronize, , 2000) \
    X(event_elapsed, cuEventElapsedTime, _v2, 12080) \
    X(older_event_elapsed, cuEventElapsedTime, , 2000) \
    X(function_name, cuFuncGetName, , 12030) \
    X(function_parameter, cuFuncGetParamInfo, , 12040) \
    X(function_attribute, cuFuncGetAttribute, , 2020) \
    X(function_module, cuFuncGetModule, , 11000) \
    X(kernel_library, cuKernelGetLibrary, , 12050) \
    X(kernel_function, cuKernelGetFunction, , 12000) \
    X(kernel_name, cuKernelGetName, , 12030) \
    X(kernel_parameter, cuKernelGetParamInfo, , 12040) \
    X(kernel_attribute, cuKernelGetAttribute, , 12000) \
    X(pointer_attributes, cuPointerGetAttributes, , 7000) \
    X(graph_create, cuGraphCreate, , 10000) \
    X(graph_add_copy, cuGraphAddMemcpyNode, , 10000) \
    X(graph_instantiate, cuGraphInstantiateWithFlags, , 11040) \
    X(graph_launch, cuGraphLaunch, , 10000) \
    X(graph_nodes, cuGraphGetNodes, , 10000) \
    X(graph_edges, cuGraphGetEdges, _v2, 12030) \
    X(node_type, cuGraphNodeGetType, , 10000) \
    X(node_launch, cuGraphKernelNodeGetParams, _v2, 12000) \
    X(node_copy, cuGraphMemcpyNodeGetParams, , 10000) \
    X(node_fill, cuGraphMemsetNodeGetParams, , 10000) \
    X(node_graph, cuGraphChildGraphNodeGetGraph, , 10000) \
    X(node_recorded_event, cuGraphEventRecordNodeGetEvent, , 11010) \
    X(node_awaited_event, cuGraphEventWaitNodeGetEvent, , 11010) \
    X(log_position, cuLogsCurrent, , 12090) \
    X(log_read, cuLogsDumpToMemory, , 12090) \
    X(log_listen, cuLogsRegisterCallback, , 12090)
/* clang-format on */

/* No member is NULL: one that this driver lacks returns cudaErrorCallRequiresNewerDriver. */
struct driver {
#define DECLARE(member, function, suffix, version) PFN_##function##_v##version member;
    DRIVER_FUNCTIONS(DECLARE)
#undef DECLARE
    bool has_log;
};

/* The driver if something has loaded it already, else NULL. */
const struct driver *driver_if_loaded(void);

/* Loads it without initialising it. On failure returns NULL, and fills `error` if that is given. */
const struct driver *driver_load(char *error, size_t error_size);

bool driver_has_started(void);

/* Has the functions looked up afresh, now that they are hooked. No other thread may be running. */
void driver_forget(void);

/* 90 for sm_90, or -1. */
int driver_device_sm(const struct driver *driver, int device);

/* Queries, waits and allocations would otherwise break a capture that any thread has begun in
 * global mode. */
#define SCOPED_RELAXED_CAPTURE(driver)                                                      \
    __attribute__((cleanup(restore_capture_mode), unused)) struct capture_mode outer_mode = \
        relax_capture_mode(driver)
struct capture_mode {
    const struct driver *driver;
    CUstreamCaptureMode mode;
};
struct capture_mode relax_capture_mode(const struct driver *driver);
void restore_capture_mode(struct capture_mode *outer);

#endif
