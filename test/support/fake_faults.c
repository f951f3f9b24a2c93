/* The modern fake driver's launches and waits, and a kernel fault as a real driver shows it.
 *
 * A launch with a grid of FAKE_FAULT blocks faults. FAKE_DUMP names the dump to write, and
 * FAKE_DUMP_MS how long that takes. FAKE_KIND is "late" for a warp that has finished, "live" for
 * one that has not, "first" for status 717, "assert", "copy", "cut" for a disk that fills up, or
 * "in_teardown" for a fault that comes as its context is destroyed.
 * FAKE_NOTICE_US is how long the driver takes to begin the dump, after a late fault has ended a
 * wait. FAKE_QUEUE_IS_BLOCKED puts new streams behind work that never ends, and FAKE_RUNS_ON lets
 * them run after the fault. A write to CUDA_COREDUMP_PIPE gets the same dump, unless
 * FAKE_IGNORES_REQUESTS is set. */
#include "support/fake_driver.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter,readability-inconsistent-declaration-parameter-name)

static atomic_int context_status;
static atomic_bool is_halted, has_work, has_write;
static char private_stream;

static const char *setting(const char *name, const char *fallback)
{
    return getenv(name) ? getenv(name) : fallback;
}

static bool is_kind(const char *kind)
{
    return strcmp(setting("FAKE_KIND", "late"), kind) == 0;
}

static FILE *open_dump(void)
{
    char path[4096];
    char *end = path;
    for (const char *at = setting("CUDA_COREDUMP_FILE", ""); *at; at++) {
        if (*at != '%' || *++at == '%')
            *end++ = *at;
        else if (*at == 'p')
            end += sprintf(end, "%d", getpid());
    }
    *end = '\0';
    return fopen(path, "w");
}

static bool write_dump(void)
{
    static char bytes[1 << 18];
    FILE *const source = fopen(setting("FAKE_DUMP", ""), "r");
    const size_t size = fread(bytes, 1, is_kind("cut") ? 999 : sizeof bytes, source);
    fclose(source);
    FILE *const dump = open_dump();
    if (dump) {
        fwrite(bytes, 1, size, dump);
        fclose(dump);
    }
    return dump && !is_kind("cut");
}

static void *handle_fault(void *unused)
{
    usleep(5000);
    fake_list_page_fault();
    if (is_kind("first"))
        context_status = CUDA_ERROR_INVALID_ADDRESS_SPACE;
    has_work = !is_kind("late") && !is_kind("cut");
    usleep((unsigned)strtoul(setting("FAKE_NOTICE_US", "700"), NULL, 10));
    const bool has_debugger = dlopen("libcudadebugger.so.1", RTLD_LAZY) != NULL;
    while (is_kind("in_teardown"))
        pause();
    usleep(1000 * (unsigned)strtoul(setting("FAKE_DUMP_MS", "50"), NULL, 10));
    const bool is_written = has_debugger && write_dump();
    if (is_written && !strstr(setting("CUDA_COREDUMP_GENERATION_FLAGS", ""), "skip_abort"))
        abort();
    if (is_written) {
        is_halted = has_work = false;
        usleep(23000);
    }
    if (!context_status)
        context_status = is_kind("assert") ? CUDA_ERROR_LAUNCH_FAILED : CUDA_ERROR_ILLEGAL_ADDRESS;
    return unused;
}

static void fault(void)
{
    pthread_t handler;
    if (is_kind("copy")) {
        context_status = CUDA_ERROR_LAUNCH_FAILED;
    } else if (strcmp(setting("CUDA_ENABLE_COREDUMP_ON_EXCEPTION", ""), "1") != 0) {
        context_status = is_kind("assert") ? CUDA_ERROR_ASSERT : CUDA_ERROR_ILLEGAL_ADDRESS;
    } else {
        is_halted = has_work = true;
        pthread_create(&handler, NULL, handle_fault, NULL);
        pthread_detach(handler);
    }
}

static struct pollfd requests = {.events = POLLIN};

static void *await_request(void *unused)
{
    return poll(&requests, 1, -1) == 1 && !getenv("FAKE_IGNORES_REQUESTS") ? handle_fault(unused)
                                                                           : NULL;
}

/* It crashes if it cannot make the FIFO, needs it for each context, and leaves it behind. */
static void offer_dumps(void)
{
    static bool has_offered;
    const char *const path = getenv("CUDA_COREDUMP_PIPE");
    pthread_t listener;
    if (has_offered && access(path, R_OK) != 0)
        context_status = CUDA_ERROR_DEVICE_UNAVAILABLE;
    if (has_offered || !path ||
        strcmp(setting("CUDA_ENABLE_USER_TRIGGERED_COREDUMP", ""), "1") != 0)
        return;
    has_offered = true;
    if (mkfifo(path, 0640) != 0)
        abort();
    requests.fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    pthread_create(&listener, NULL, await_request, NULL);
    pthread_detach(listener);
}

static CUresult sticky(const char *function)
{
    const CUresult status = (CUresult)context_status;
    if (status)
        fake.poisoned = true;
    return status ? fake_failure(status, function, NULL) : CUDA_SUCCESS;
}

static CUresult wait_for_work(const char *function)
{
    while ((has_work || fake.is_slow) && !context_status)
        usleep(100);
    return sticky(function);
}

CUresult cuLaunchKernel(CUfunction kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                        CUstream stream, void **arguments, void **extra)
{
    const CUresult status = sticky(__func__);
    fake.has_launched = true;
    /* The last arguments are passed on the stack, which a hook must copy. */
    if (!kernel && (shared != 7 || (uintptr_t)extra != 11))
        return CUDA_ERROR_INVALID_VALUE;
    if (status == CUDA_SUCCESS && (grid_x == FAKE_FAULT || fake.next_launch_faults))
        fault();
    const bool blocks = strcmp(setting("CUDA_LAUNCH_BLOCKING", ""), "1") == 0;
    return status == CUDA_SUCCESS && blocks ? wait_for_work(__func__) : status;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    fake_open_memory_driver();
    offer_dumps();
    *context = (CUcontext)&fake;
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void)
{
    return wait_for_work(__func__);
}

CUresult cuStreamSynchronize(CUstream stream)
{
    return wait_for_work(__func__);
}

CUresult cuStreamSynchronize_ptsz(CUstream stream)
{
    return wait_for_work(__func__);
}

CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t size)
{
    return wait_for_work(__func__);
}

CUresult cuStreamQuery(CUstream stream)
{
    const bool is_private = stream == (CUstream)&private_stream;
    fake.queries++;
    if (is_private && (!is_halted || getenv("FAKE_RUNS_ON")) && !getenv("FAKE_QUEUE_IS_BLOCKED"))
        has_write = false;
    if (!context_status && (is_private ? has_write : has_work || fake.is_slow))
        return CUDA_ERROR_NOT_READY;
    return sticky(__func__);
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
    *stream = (CUstream)&private_stream;
    return sticky(__func__);
}

CUresult cuStreamCreateWithPriority(CUstream *stream, unsigned flags, int priority)
{
    return cuStreamCreate(stream, flags);
}

CUresult cuStreamWriteValue32(CUstream stream, CUdeviceptr address, cuuint32_t value,
                              unsigned flags)
{
    if (flags)
        return CUDA_ERROR_INVALID_VALUE;
    if (stream != (CUstream)&private_stream) {
        fake_write_value(address, value);
        return sticky(__func__);
    }
    has_write = true;
    fake.writes++;
    return sticky(__func__);
}

CUresult cuMemHostAlloc(void **memory, size_t size, unsigned flags)
{
    static cuuint32_t words[4][1024];
    static size_t used;
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
    cuThreadExchangeStreamCaptureMode(&mode);
    fake.capture_mode = mode;
    cuThreadExchangeStreamCaptureMode(&mode);
    *memory = words[used++ % 4];
    return sticky(__func__);
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr *address, void *memory, unsigned flags)
{
    *address = (uintptr_t)memory;
    return CUDA_SUCCESS;
}

/* It waits for the work, and then deadlocks if that has faulted and is being dumped. */
CUresult cuCtxDestroy(CUcontext context)
{
    if (is_kind("in_teardown"))
        fault();
    while (is_halted && !context_status)
        usleep(100);
    return CUDA_SUCCESS;
}

CUresult cuGetProcAddress(const char *name, void **function, int version, cuuint64_t flags,
                          CUdriverProcAddressQueryResult *result)
{
    *function = NULL;
#define OFFER(wanted, given)        \
    if (strcmp(name, #wanted) == 0) \
        *function = __extension__(void *)(given);
    OFFER(cuGetProcAddress, cuGetProcAddress)
    OFFER(cuLaunchKernel, cuLaunchKernel)
    OFFER(cuStreamSynchronize, flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM
                                   ? cuStreamSynchronize_ptsz
                                   : cuStreamSynchronize)
    return CUDA_SUCCESS;
}

// NOLINTEND(misc-unused-parameters,readability-non-const-parameter,readability-inconsistent-declaration-parameter-name)
