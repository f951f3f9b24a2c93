#include "support/fake_driver.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter,readability-inconsistent-declaration-parameter-name)

struct fake_driver fake = {.free_bytes = (size_t)70 << 30U, .context_id = 1, .lap_ms = 2};

/* The older one has one context, and no work. */
#ifndef MODERN
CUresult fake_failure(CUresult status, const char *function, const char *reason)
{
    return status;
}

CUcontext fake_current_context(void)
{
    return (CUcontext)&fake;
}

void fake_record_event(CUevent event, CUstream handle) {}

bool fake_has_finished(size_t awaited)
{
    return true;
}

CUresult cuCtxGetId(CUcontext context, unsigned long long *id)
{
    *id = fake.context_id;
    return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *capturing)
{
    *capturing = CU_STREAM_CAPTURE_STATUS_NONE;
    return CUDA_SUCCESS;
}
#endif

static CUresult status_of(const char *function)
{
    return fake.fail_in && --fake.fail_in == 0
               ? fake_failure(CUDA_ERROR_OUT_OF_MEMORY, function, NULL)
               : CUDA_SUCCESS;
}

CUresult cuInit(unsigned flags)
{
    /* For `cucheck doctor`, which must outlive a broken driver. */
    const char *const breakage = getenv("FAKE_DRIVER");
    if (breakage && strcmp(breakage, "hang") == 0)
        pause();
    if (breakage && strcmp(breakage, "crash") == 0)
        raise(SIGSEGV);
    if (breakage && strcmp(breakage, "no_device") == 0)
        fake.init_status = CUDA_ERROR_NO_DEVICE;
    return fake.init_status ? fake_failure(fake.init_status, __func__,
                                           "Unable to enumerate any CUDA-capable devices")
                            : CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version)
{
#ifdef MODERN
    *version = 13000;
#else
    *version = 12040;
#endif
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count)
{
    *count = 1;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device)
{
    snprintf(name, (size_t)size, "Fake GPU");
    return CUDA_SUCCESS;
}

/* A GPU newer than any table. */
CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
        *value = fake.architecture ? fake.architecture / 10 : 99;
        break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
        *value = fake.architecture ? fake.architecture % 10 : 1;
        break;
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE:
        *value = 50 << 20;
        break;
    case CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT:
        *value = 512;
        break;
    case CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS:
        *value = fake.reads_host_memory;
        break;
    default:
        *value = attribute == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT;
    }
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context)
{
    *context = fake_current_context();
    const bool is_stopped = fake.init_status || (getenv("FAKE_DUMP") && !fake.has_launched);
    return is_stopped ? CUDA_ERROR_NOT_INITIALIZED : CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device)
{
    *device = 0;
    return CUDA_SUCCESS;
}

CUresult cuMemGetInfo(size_t *free_bytes, size_t *total_bytes)
{
    *free_bytes = fake.free_bytes;
    *total_bytes = (size_t)80 << 30U;
    return fake.poisoned
               ? fake_failure(CUDA_ERROR_ILLEGAL_ADDRESS, __func__, "Sticky error detected")
               : CUDA_SUCCESS;
}

static _Thread_local CUstreamCaptureMode thread_capture_mode;

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    const CUstreamCaptureMode previous = thread_capture_mode;
    thread_capture_mode = *mode;
    *mode = previous;
    return CUDA_SUCCESS;
}

/* From a pool, so that events lost in a reset are no leak. */
CUresult cuEventCreate(CUevent *event, unsigned flags)
{
    static struct CUevent_st pool[1 << 16];
    static size_t used;
    const CUresult result = status_of(__func__);
    if (result == CUDA_SUCCESS) {
        *event = &pool[used++ % (sizeof pool / sizeof *pool)];
        fake.live_events++;
    }
    return result;
}

CUresult cuEventDestroy(CUevent event)
{
    fake.live_events--;
    return CUDA_SUCCESS;
}

CUresult cuEventRecordWithFlags(CUevent event, CUstream stream, unsigned flags)
{
    event->waits_at_record = fake.gpu_is_behind ? fake.waits : -1;
    fake_record_event(event, stream);
    return status_of(__func__);
}

static CUresult readiness(CUevent event)
{
    return event->waits_at_record == fake.waits || !fake_has_finished(event->awaited)
               ? CUDA_ERROR_NOT_READY
               : CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent event)
{
    return readiness(event);
}

CUresult cuEventSynchronize(CUevent event)
{
    fake.waits++;
    while (!fake_has_finished(event->awaited))
        usleep(100);
    fake.capture_mode = thread_capture_mode;
    return status_of(__func__);
}

/* Under its first name, the only one in CUDA 12.4. */
#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float *ms, CUevent start, CUevent end)
{
    *ms = fake.lap_ms;
    return readiness(end);
}

// NOLINTEND(misc-unused-parameters,readability-non-const-parameter,readability-inconsistent-declaration-parameter-name)
