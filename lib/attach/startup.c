/* The settings that must act before the program's first CUDA call. With none of them set, loading
 * the library calls no CUDA, starts no thread and patches nothing. */
#include "attach/blame.h"
#include "attach/trace.h"
#include "cuda/driver.h"
#include "diagnose/gather/reason.h"
#include "intercept/intercept.h"
#include "os/modules.h"
#include "os/output.h"
#include "os/settings.h"

#include <cucheck/dump.h>

#include <unistd.h>

/* A check cannot see which stream a launch went to, and synchronising the whole device would break
 * any capture. The driver's own switch has neither problem. */
static void make_launches_synchronous(void)
{
    if (driver_has_started())
        print_warning("CUCHECK_SYNC has no effect: CUDA started before libcucheck was loaded; set "
                      "CUDA_LAUNCH_BLOCKING=1 instead");
    else
        set_environment("CUDA_LAUNCH_BLOCKING", "1");
}

/* With a part of the record missing, its buffers would seem to be none. */
static void record_from_the_start(void)
{
    if (!active_watcher() && driver_has_started())
        print_warning("CUCHECK_RECORD has no effect: CUDA started before libcucheck was loaded");
    else
        start_recording();
}

/* Under `cucheck run`, its own watcher has read these, and --no-dump holds. */
static bool wants_guard_or_watchdog(void)
{
    if (active_watcher())
        return false;
    const bool wants_guard = read_guard_mode() != GUARD_OFF;
    return read_hang_limit() > 0 || wants_guard;
}

/* Under `cucheck run`, its own watcher has read these too. */
static void watch_error_paths(void)
{
    const bool wants_failure = !is_unset(environment(FAIL_VARIABLE));
    if (active_watcher() || !(wants_failure || wants_leak_check()))
        return;
    if (!driver_has_started()) {
        start_recording();
    } else if (wants_failure) {
        print_notice(FAIL_VARIABLE " can make no call fail: CUDA started before libcucheck was "
                                   "loaded; use `cucheck run --fail`");
        _exit(EXIT_BAD_FAIL_REQUEST);
    } else {
        print_warning(LEAKS_VARIABLE " has no effect: CUDA started before libcucheck was loaded");
    }
}

/* Under `cucheck run`, its own watcher has read this too. */
static void watch_strictly(void)
{
    if (active_watcher() || !read_strict_checks())
        return;
    if (driver_has_started()) {
        print_notice(STRICT_VARIABLE " can check nothing: CUDA started before libcucheck was "
                                     "loaded; use `cucheck run --strict`");
        _exit(EXIT_BAD_FAIL_REQUEST);
    }
    start_recording();
}

/* A trace needs no watcher. With one, what the libraries print is kept already. */
static void trace_other_libraries(void)
{
    if (active_watcher()) {
        active_watcher()->report_compilers_with(trace_compiler);
    } else {
        intercept_vendor_output();
        use_vendor_messages(take_vendor_message);
    }
}

__attribute__((constructor(102))) static void start_up(void)
{
    /* Our strings, handlers and thread data outlive any dlclose. */
    pin_module(__extension__(const void *) start_up);
    find_preloaded_watcher();
    if (read_switch("CUCHECK_SYNC", false))
        make_launches_synchronous();
    const bool is_tracing = read_switch("CUCHECK_TRACE", false);
    if (is_tracing)
        start_tracing();
    if (read_switch("CUCHECK_BLAME", false) || wants_to_survive() || wants_guard_or_watchdog())
        cucheck_enable_blame();
    watch_error_paths();
    watch_strictly();
    if (read_switch("CUCHECK_RECORD", false))
        record_from_the_start();
    if (is_tracing)
        trace_other_libraries();
}
