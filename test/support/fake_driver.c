#include "support/fake_driver.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter): the driver's signatures

struct fake_driver fake = {.free_bytes = (size_t)70 << 30U, .context_id = 1, .lap_ms = 2};

struct event {
    int waits_at_record; /* -1: finished */
};

static int status(void)
{
    return fake.fail_in && --fake.fail_in == 0 ? 2 : 0;
}

int cuInit(unsigned flags)
{
    /* For `cucheck doctor`, which must outlive a broken driver. */
    const char *const breakage = getenv("FAKE_DRIVER");
    if (breakage && strcmp(breakage, "hang") == 0)
        pause();
    if (breakage && strcmp(breakage, "crash") == 0)
        raise(SIGSEGV);
    return 0;
}

int cuDriverGetVersion(int *version)
{
    *version = 12040;
    return 0;
}

int cuDeviceGetCount(int *count)
{
    *count = 1;
    return 0;
}

int cuDeviceGetName(char *name, int size, int device)
{
    snprintf(name, (size_t)size, "Fake GPU");
    return 0;
}

/* A GPU newer than any table. */
int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    *value = attribute == 75 ? 99 : attribute == 16;
    return 0;
}

int cuCtxGetCurrent(void **context)
{
    *context = &fake;
    return 0;
}

int cuCtxGetDevice(int *device)
{
    *device = 0;
    return 0;
}

int cuCtxGetId(void *context, unsigned long long *id)
{
    *id = fake.context_id;
    return 0;
}

int cuMemGetInfo_v2(size_t *free_bytes, size_t *total_bytes)
{
    *free_bytes = fake.free_bytes;
    *total_bytes = (size_t)80 << 30U;
    return fake.poisoned ? 700 : 0;
}

int cuStreamIsCapturing(void *stream, int *capturing)
{
    *capturing = 0;
    return 0;
}

int cuThreadExchangeStreamCaptureMode(int *mode)
{
    return 0;
}

/* From a pool, so that events lost in a reset are no leak. */
int cuEventCreate(struct event **event, unsigned flags)
{
    static struct event pool[1 << 16];
    static size_t used;
    const int result = status();
    if (result == 0) {
        *event = &pool[used++ % (sizeof pool / sizeof *pool)];
        fake.live_events++;
    }
    return result;
}

int cuEventDestroy_v2(struct event *event)
{
    fake.live_events--;
    return 0;
}

int cuEventRecordWithFlags(struct event *event, void *stream, unsigned flags)
{
    event->waits_at_record = fake.gpu_is_behind ? fake.waits : -1;
    return status();
}

int cuEventQuery(const struct event *event)
{
    return event->waits_at_record == fake.waits ? 600 : 0;
}

int cuEventSynchronize(struct event *event)
{
    fake.waits++;
    return status();
}

int cuEventElapsedTime(float *ms, const struct event *start, const struct event *end)
{
    *ms = fake.lap_ms;
    return cuEventQuery(end);
}

// NOLINTEND(misc-unused-parameters,readability-non-const-parameter)
