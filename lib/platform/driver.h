/* The CUDA driver, found at run time. The library builds without CUDA's headers, and uses only
 * entry points whose form is the same in CUDA 12 and 13. */
#ifndef PLATFORM_DRIVER_H
#define PLATFORM_DRIVER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct CUctx_st *cu_context;
typedef struct CUevent_st *cu_event;
typedef struct CUstream_st *cu_stream;
typedef unsigned long long cu_address;
typedef void cu_log_callback(void *data, int level, char *message, size_t length);

/* Statuses that the library acts on. The runtime and the driver number them alike. */
enum {
    CU_INVALID_VALUE = 1,
    CU_OUT_OF_MEMORY = 2,
    CU_NOT_INITIALIZED = 3,
    CU_DEINITIALIZED = 4,
    CU_STUB_LIBRARY = 34,
    CU_INSUFFICIENT_DRIVER = 35,
    CU_NEEDS_NEWER_DRIVER = 36,
    CU_DEVICE_UNAVAILABLE = 46,
    CU_NO_DEVICE = 100,
    CU_INVALID_DEVICE = 101,
    CU_INVALID_CONTEXT = 201,
    CU_NO_BINARY_FOR_GPU = 209,
    CU_UNSUPPORTED_PTX = 222,
    CU_OPERATING_SYSTEM = 304,
    CU_INVALID_HANDLE = 400,
    CU_NOT_READY = 600,
    CU_CONTEXT_DESTROYED = 709,
    CU_NOT_PERMITTED = 800,
    CU_SYSTEM_NOT_READY = 802,
    CU_DRIVER_MISMATCH = 803,
    CU_COMPAT_NOT_SUPPORTED = 804,
    CU_CAPTURE_UNSUPPORTED = 900,
    CU_CAPTURE_INVALIDATED = 901,
    CU_CAPTURE_LAST = 908,
    CU_UNKNOWN = 999
};

enum {
    CU_ATTRIBUTE_CLOCK_RATE = 13,
    CU_ATTRIBUTE_SM_COUNT = 16,
    CU_ATTRIBUTE_INTEGRATED = 18,
    CU_ATTRIBUTE_COMPUTE_MODE = 20,
    CU_ATTRIBUTE_L2_SIZE = 38,
    CU_ATTRIBUTE_SM_MAJOR = 75,
    CU_ATTRIBUTE_SM_MINOR = 76,
    CU_MODE_PROHIBITED = 2,
    CU_CAPTURE_MODE_RELAXED = 2,
    CU_RECORD_EXTERNAL = 1,
    CU_HOST_MAPPED = 2
};

/* X(member, symbol, parameters...) */
/* clang-format off */
#define DRIVER_FUNCTIONS(X) \
    X(init, cuInit, unsigned) \
    X(version, cuDriverGetVersion, int *) \
    X(error_string, cuGetErrorString, int, const char **) \
    X(device_count, cuDeviceGetCount, int *) \
    X(device_name, cuDeviceGetName, char *, int, int) \
    X(device_attribute, cuDeviceGetAttribute, int *, int, int) \
    X(device_bus_id, cuDeviceGetPCIBusId, char *, int, int) \
    X(device_memory, cuDeviceTotalMem_v2, size_t *, int) \
    X(primary_retain, cuDevicePrimaryCtxRetain, cu_context *, int) \
    X(primary_release, cuDevicePrimaryCtxRelease_v2, int) \
    X(primary_state, cuDevicePrimaryCtxGetState, int, unsigned *, int *) \
    X(context_current, cuCtxGetCurrent, cu_context *) \
    X(context_set, cuCtxSetCurrent, cu_context) \
    X(context_push, cuCtxPushCurrent_v2, cu_context) \
    X(context_pop, cuCtxPopCurrent_v2, cu_context *) \
    X(context_device, cuCtxGetDevice, int *) \
    X(context_id, cuCtxGetId, cu_context, unsigned long long *) \
    X(memory_info, cuMemGetInfo_v2, size_t *, size_t *) \
    X(memory_allocate, cuMemAlloc_v2, cu_address *, size_t) \
    X(memory_free, cuMemFree_v2, cu_address) \
    X(memory_set, cuMemsetD8Async, cu_address, unsigned char, size_t, cu_stream) \
    X(host_allocate, cuMemHostAlloc, void **, size_t, unsigned) \
    X(host_address, cuMemHostGetDevicePointer_v2, cu_address *, void *, unsigned) \
    X(host_free, cuMemFreeHost, void *) \
    X(stream_query, cuStreamQuery, cu_stream) \
    X(stream_context, cuStreamGetCtx, cu_stream, cu_context *) \
    X(stream_capturing, cuStreamIsCapturing, cu_stream, int *) \
    X(stream_wait_event, cuStreamWaitEvent, cu_stream, cu_event, unsigned) \
    X(stream_wait_value, cuStreamWaitValue32_v2, cu_stream, cu_address, uint32_t, unsigned) \
    X(swap_capture_mode, cuThreadExchangeStreamCaptureMode, int *) \
    X(event_create, cuEventCreate, cu_event *, unsigned) \
    X(event_destroy, cuEventDestroy_v2, cu_event) \
    X(event_record, cuEventRecordWithFlags, cu_event, cu_stream, unsigned) \
    X(event_query, cuEventQuery, cu_event) \
    X(event_wait, cuEventSynchronize, cu_event) \
    X(event_elapsed, cuEventElapsedTime_v2, float *, cu_event, cu_event) \
    X(older_event_elapsed, cuEventElapsedTime, float *, cu_event, cu_event) \
    X(log_position, cuLogsCurrent, unsigned *, unsigned) \
    X(log_read, cuLogsDumpToMemory, unsigned *, char *, size_t *, unsigned) \
    X(log_listen, cuLogsRegisterCallback, cu_log_callback *, void *, void **)
/* clang-format on */

/* No member is NULL: one that this driver lacks returns CU_NEEDS_NEWER_DRIVER. */
struct driver {
#define DECLARE(member, symbol, ...) int (*member)(__VA_ARGS__);
    DRIVER_FUNCTIONS(DECLARE)
#undef DECLARE
    bool has_log;
};

/* The driver if something has loaded it already, else NULL. */
const struct driver *driver_if_loaded(void);

/* Loads it without initialising it. On failure returns NULL, and fills `error` if that is given. */
const struct driver *driver_load(char *error, size_t error_size);

bool driver_has_started(void);

/* 90 for sm_90, or -1. */
int driver_device_sm(const struct driver *driver, int device);

/* A device's memory when there is no context to ask. */
bool memory_without_context(const struct driver *driver, int device, size_t *free_bytes,
                            size_t *total_bytes);

#endif
