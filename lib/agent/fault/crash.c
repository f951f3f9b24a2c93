#include "agent/fault/crash.h"

#include "agent/link/notices.h"
#include "agent/record/recorder.h"
#include "os/clock.h"
#include "os/process.h"
#include "record/reading.h"

#include <signal.h>
#include <ucontext.h>
#include <unistd.h>

static atomic_bool is_installed;

static const void *faulting_instruction(const ucontext_t *context)
{
#ifdef __x86_64__
    return as_pointer((uintptr_t)context->uc_mcontext.gregs[REG_RIP]);
#else
    return as_pointer(context->uc_mcontext.pc);
#endif
}

static bool has_dead_handle(const struct record *record, const struct failed_call *call)
{
    for (const struct argument *each = call->arguments;
         each < call->arguments + call->argument_count; each++)
        if (is_handle_kind(each->kind) && find_handle(record, each->value).ending != NOT_ENDED)
            return true;
    return false;
}

/* Many threads may touch the same memory at once. One reports, and the others wait for it. */
static void report_once(const struct crash *crash)
{
    static atomic_flag has_begun = ATOMIC_FLAG_INIT;
    static atomic_bool is_over;
    if (!atomic_flag_test_and_set(&has_begun)) {
        deliver_crash(crash);
        is_over = true;
    }
    while (!is_over)
        sleep_ms(1);
}

static void examine(uint64_t address, const ucontext_t *context)
{
    const struct record_view view = {.record = recorder.record()};
    const enum place_kind place = place_pointer(&view, address, NOW).is;
    const bool is_in_buffer =
        place == IN_LIVE_BUFFER || place == IN_ENDED_BUFFER ||
        (view.record &&
         find_guarded_near(view.record, (struct extent){address, 1}, NOW).kind == PINNED_BUFFER);
    if (!view.record || !(is_in_buffer || intercept_current_call()))
        return;
    SCOPED_LISTENING;
    struct crash crash = {.address = address};
    signal_after(SIGSEGV, 20); /* the crash may have left malloc locked */
    recorder.describe((const char *)faulting_instruction(context) + 1, &crash.call);
    if (is_in_buffer || has_dead_handle(view.record, &crash.call))
        report_once(&crash);
}

static void on_segfault(int signal, siginfo_t *cause, void *context)
{
    static _Thread_local bool is_nested;
    const bool was_sent = cause->si_code <= 0;
    if (!was_sent && !is_nested) {
        is_nested = true;
        examine((uintptr_t)cause->si_addr, context);
    }
    /* The instruction then runs again, and the process dies there as it would have. */
    is_installed = false;
    sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    if (was_sent)
        raise(signal);
}

void crash_watch(void)
{
    const struct sigaction action = {.sa_sigaction = on_segfault,
                                     .sa_flags = SA_SIGINFO | SA_NODEFER};
    struct sigaction before;
    if (sigaction(SIGSEGV, NULL, &before) == 0 && before.sa_handler == SIG_DFL)
        is_installed = sigaction(SIGSEGV, &action, NULL) == 0;
}

void crash_yield(int signal)
{
    if (signal == SIGSEGV && atomic_exchange(&is_installed, false))
        sigaction(SIGSEGV, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
}
