#include "agent/leaks/reporting.h"

#include "agent/fault/monitor.h"
#include "agent/inject/inject.h"
#include "agent/leaks/ledger.h"
#include "agent/link/notices.h"
#include "os/modules.h"
#include "os/output.h"
#include "os/settings.h"
#include "protocol/injection.h"
#include "symbols/stack.h"

#include <inttypes.h>
#include <stdlib.h>

static atomic_bool is_wanted;
static atomic_bool has_begun_exit;

static void note_exit(void)
{
    has_begun_exit = true;
}

void report_leaks_at_exit(void)
{
    if (!is_wanted && !atomic_exchange(&is_wanted, true))
        atexit(note_exit); /* later than CUDA's own, so it runs before them */
}

bool is_exiting(void)
{
    return has_begun_exit;
}

/* If so, nothing but libc lies between an exit handler and the program's entry point. */
static bool has_main_returned(const void *handlers_caller)
{
    const uintptr_t libc = place_address(handlers_caller).start;
    struct stack stack;
    stack_capture(&stack, handlers_caller);
    for (size_t i = 0; i + 1 < stack.depth; i++)
        if (place_address(stack.addresses[i]).start != libc)
            return false;
    return true;
}

/* Returns the count of objects that are the program's own. */
static uint64_t deliver_leaks(bool is_excused)
{
    SCOPED_LISTENING;
    size_t count = 0;
    uint64_t own = 0;
    struct leak *const leaks = ledger_sum(&count);
    for (size_t i = 0; i < count; i++) {
        struct fault_notice notice = new_notice(NOTICE_LEAK);
        notice.leak = leaks[i];
        notice.leak.is_excused = is_excused;
        if (ask_reporter(&notice))
            own += leaks[i].count;
    }
    free(leaks);
    return own;
}

/* After a fault nothing can be freed, and a fatal check does not claim to clean up. */
static void report_leaks(int given_status, void *unused)
{
    (void)unused;
    const int status = (unsigned char)given_status;
    if (has_faulted() || has_injected_fault())
        return;
    const bool has_given_up = status != 0 && !has_main_returned(__builtin_return_address(0));
    const uint64_t count = deliver_leaks(has_given_up);
    if (count && has_given_up && !environment(RUN_SWEEP_VARIABLE))
        print_notice("%" PRIu64 " object%s not freed, which is not counted as a leak, since the "
                     "process gave up by calling exit(%d)",
                     count, count == 1 ? " was" : "s were", status);
    /* Called again from a handler, glibc's exit goes on, and ends with the new status. */
    if (count && status == 0 && !environment(RUN_VARIABLE))
        exit(EXIT_FAILURE); // NOLINT(cert-env32-c)
}

/* One handler runs all the ELF destructors, so one that is added now runs after the last. */
__attribute__((destructor)) static void add_last_handler(void)
{
    if (is_wanted)
        on_exit(report_leaks, NULL);
}
