/* After writing a dump, the driver raises SIGABRT on a thread of its own. The handler here reports
 * the dump, then steps aside for whatever the program would have done. */
#include "watch/watch.h"

#include "check/failure.h"
#include "cuda/driver.h"
#include "os/clock.h"
#include "os/output.h"
#include "os/process.h"
#include "os/settings.h"
#include "os/thread.h"
#include "sink/log.h"
#include "util/arming.h"
#include "watch/teardown.h"

#include <cucheck/dump.h>

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/inotify.h>
#include <sys/random.h>
#include <unistd.h>

static const char own_prefix[] = "cucheck-blame-";

/* Ours goes in at start-up, and again if the program replaces it. The program's may call the one
 * that it replaced, so each of ours remembers its own successor. */
static struct sigaction before_early, before_late;
static char folder[PATH_MAX];

static void report_dump_once(void)
{
    static atomic_flag reported = ATOMIC_FLAG_INIT;
    char path[PATH_MAX];
    if (!find_own_dump(path, sizeof path) || atomic_flag_test_and_set(&reported))
        return;
    remember_fault();
    const struct identity *const self = process_identity();
    cucheck_report_dump(path, self->pid, self->rank, NULL);
    logs_flush();
    if (starts_with(file_name_of(path), own_prefix))
        unlink(path);
}

static void report_and_pass_on(const struct sigaction *next)
{
    const int saved_errno = errno;
    report_dump_once();
    sigaction(SIGABRT, next, NULL);
    raise(SIGABRT);
    errno = saved_errno;
}

static void on_abort_early(int signal)
{
    (void)signal;
    report_and_pass_on(&before_early);
}

static void on_abort_late(int signal)
{
    (void)signal;
    report_and_pass_on(&before_late);
}

/* Sleeps until the driver begins a dump, then puts our handler in front of the program's. */
static void *await_dump(void *unused)
{
    (void)unused;
    char path[PATH_MAX];
    char events[sizeof(struct inotify_event) + NAME_MAX + 1];
    const int watcher = inotify_init1(IN_CLOEXEC);
    /* Adding the watch again proves that the program has not closed and reused the descriptor. */
    while (inotify_add_watch(watcher, folder, IN_CREATE) >= 0) {
        if (find_own_dump(path, sizeof path)) {
            sigaction(SIGABRT, NULL, &before_late);
            sigaction(SIGABRT, &(struct sigaction){.sa_handler = on_abort_late}, NULL);
            break;
        }
        if (read(watcher, events, sizeof events) < 0 && errno != EINTR)
            break;
    }
    return NULL;
}

/* No file or folder exists until there is a fault, so a healthy process leaves nothing behind. */
static const char *choose_pattern(char *pattern, size_t size)
{
    const char *const chosen = environment(DUMP_FILE_VARIABLE);
    if (chosen && strstr(chosen, "%t"))
        warn_about_setting(DUMP_FILE_VARIABLE, chosen,
                           "a name with %t in it cannot be found again");
    else if (chosen && *chosen)
        return format_into(pattern, size, "%s", chosen);
    unsigned long long unguessable = (unsigned long long)wall_clock_us();
    if (getrandom(&unguessable, sizeof unguessable, GRND_NONBLOCK) < 0)
        unguessable ^= (uintptr_t)&unguessable;
    return format_into(pattern, size, "%s/%s%016llx.%%p", temporary_folder(), own_prefix,
                       unguessable);
}

cucheck_status cucheck_enable_blame(void)
{
    static bool enabled;
    const struct own_call *const call = OWN_CALL_UNPLACED();
    if (enabled)
        return CUCHECK_OK;
    if (driver_has_started())
        return fail_own_call(
            call, CUCHECK_ERROR_MISUSE,
            "kernel faults cannot be named: CUDA has started already, and this must "
            "come before the first CUDA call");

    char pattern[PATH_MAX];
    const char *const name = file_name_of(choose_pattern(pattern, sizeof pattern));
    FORMAT(folder, "%.*s.", (int)(name - pattern), pattern);
    if (!strchr(folder, '%') && access(folder, W_OK) != 0)
        return fail_own_call(call, CUCHECK_ERROR_SYSTEM,
                             "kernel faults cannot be named: no dump can be written in %s: %s",
                             folder, strerror(errno));
    const char *overruled = NULL;
    const char *const problem = arm_dumps(pattern, &overruled);
    if (problem)
        return fail_own_call(call, CUCHECK_ERROR_SYSTEM, "kernel faults cannot be named: %s",
                             problem);
    if (overruled)
        print_warning("%s", overruled);

    enabled = true;
    guard_exit();
    hook_teardown();
    sigaction(SIGABRT, &(struct sigaction){.sa_handler = on_abort_early}, &before_early);
    pthread_t thread;
    if (start_quiet_thread(&thread, await_dump, NULL) == 0)
        pthread_detach(thread);
    return CUCHECK_OK;
}
