/* With dumps armed, a fault in a kernel's last instructions no longer fails the synchronisation
 * after it. That returns success, and the driver aborts some 60 ms later, by which time a short
 * program has exited with 0. But the GPU runs no further kernel. So exit runs one, and waits. */
#include "watch/watch.h"

#include "cuda/driver.h"
#include "diagnose/missing_dump.h"
#include "os/clock.h"
#include "os/output.h"
#include "os/process.h"
#include "os/settings.h"
#include "util/arming.h"

#include <cucheck/status.h>

#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* What C++ uses for thread_local. These run before any atexit handler, so while CUDA still works.
 */
int at_thread_exit(void (*run)(void *), void *data,
                   void *module) __asm__("__cxa_thread_atexit_impl");

static char pattern[PATH_MAX];
static time_t armed_at;
/* Process ids, not flags, so that a forked child starts clean. */
static atomic_int faulted_pid, undumped_pid;

void remember_fault(void)
{
    atomic_store(&faulted_pid, getpid());
}

bool find_own_dump(char *path, size_t size)
{
    struct text text = text_in(path, size);
    struct stat status;
    return expand_process_pattern(pattern, &text) && stat(path, &status) == 0 &&
           status.st_mtime >= armed_at;
}

static bool has_faulted(void)
{
    char path[PATH_MAX];
    return atomic_load(&faulted_pid) == getpid() || find_own_dump(path, sizeof path);
}

/* Returns the driver's status. The wait is bounded: a healthy program may leave a kernel running.
 */
static int run_last_kernel(const struct driver *driver, CUcontext context)
{
    const double deadline = monotonic_ms() + 2000;
    CUdeviceptr memory = 0;
    int status = (int)driver->context_push(context);
    if (status != 0)
        return status;
    status = (int)driver->memory_allocate(&memory, 4);
    if (status == CUDA_ERROR_OUT_OF_MEMORY)
        sleep_ms(500); /* long enough for a dump to begin */
    if (status == 0)
        status = (int)driver->memory_set(memory, 0, 4, NULL);
    if (status == 0)
        while ((status = (int)driver->stream_query(NULL)) == CUDA_ERROR_NOT_READY &&
               monotonic_ms() < deadline)
            sleep_ms(0.05);
    driver->context_pop(&context);
    return status;
}

static int fault_in(const struct driver *driver, CUcontext context)
{
    const int status = run_last_kernel(driver, context);
    return cucheck_classify(CUCHECK_LIB_DRIVER, status) == CUCHECK_CLASS_CONTEXT_FATAL ? status : 0;
}

static int flush_out_faults(const struct driver *driver)
{
    CUcontext current = NULL;
    int count = 0;
    if (driver->context_current(&current) != 0 || driver->device_count(&count) != 0)
        return 0;
    int fault = current ? fault_in(driver, current) : 0;
    for (int device = 0; !fault && device < count; device++) {
        unsigned flags = 0;
        int active = 0;
        CUcontext primary = NULL;
        if (driver->primary_state(device, &flags, &active) != 0 || !active ||
            driver->primary_retain(&primary, device) != 0)
            continue;
        fault = primary != current ? fault_in(driver, primary) : 0;
        driver->primary_release(device);
    }
    return fault;
}

void await_late_fault(CUcontext context)
{
    const struct driver *const driver = driver_if_loaded();
    if (!driver || atomic_load(&undumped_pid) == getpid())
        return;
    const int fault = context ? fault_in(driver, context) : flush_out_faults(driver);
    /* The abort ends this wait. */
    const double deadline = monotonic_ms() + 60000;
    while (has_faulted() && monotonic_ms() < deadline)
        sleep_ms(20);
    if (fault) {
        char path[PATH_MAX];
        find_own_dump(path, sizeof path);
        const struct dump_obstacles obstacles = find_dump_obstacles(path);
        print_warning("work on the GPU faulted with %s, but the driver wrote no dump to %.200s; %s",
                      cucheck_name(CUCHECK_LIB_DRIVER, fault), path,
                      explain_missing_dump(&obstacles));
        atomic_store(&undumped_pid, getpid());
    }
}

static void before_exit(void *unused)
{
    (void)unused;
    await_late_fault(NULL);
}

static void refuse_success(int status, void *unused)
{
    (void)unused;
    if (status == 0 && (has_faulted() || atomic_load(&undumped_pid) == getpid())) {
        fflush(NULL);
        _exit(EXIT_FAILURE);
    }
}

void guard_exit(void)
{
    const char *const file = environment(DUMP_FILE_VARIABLE);
    const bool guarded = pattern[0] != '\0';
    FORMAT(pattern, "%s", file ? file : "");
    armed_at = (time_t)(wall_clock_us() / 1000000) - 1; /* file times lag the clock */
    if (guarded || !pattern[0])
        return;
    at_thread_exit(before_exit, NULL, pattern);
    on_exit(refuse_success, NULL);
}
