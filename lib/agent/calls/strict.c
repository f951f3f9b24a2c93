#include "agent/calls/strict.h"

#include "agent/calls/logged_reason.h"
#include "agent/calls/refusals.h"
#include "agent/calls/unread.h"
#include "agent/link/notices.h"
#include "agent/record/recorder.h"
#include "agent/registry/shared_record.h"
#include "diagnose/facts.h"
#include "os/settings.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static unsigned checks;
static int first_process;
static atomic_int unstarted_process;
static struct past_failure start_failure;

void strict_prepare(void)
{
    checks = read_strict_checks();
    first_process = getpid();
    if (!(checks & STRICT_CALLS))
        return;
    intercept_also(FOR_STRICT_CALLS);
    pthread_atfork(NULL, NULL, forget_unread_failures);
}

static struct fault_notice new_start_notice(void)
{
    struct fault_notice notice = new_notice(NOTICE_NO_START);
    if (unstarted_process == notice.pid)
        notice.failure = start_failure;
    return notice;
}

/* `cucheck run` decides at its end, since another of its processes may start CUDA. */
static void note_start_failure(const struct record *record, const struct failed_call *call)
{
    const int own = getpid();
    if (atomic_exchange(&unstarted_process, own) == own)
        return;
    start_failure = describe_past_failure(record, call);
    add_logged_reason(&start_failure.call);
    const struct fault_notice notice = new_start_notice();
    if (environment(RUN_VARIABLE))
        ask_reporter(&notice);
}

/* A real fault has a report of its own. */
static void after_failure(const struct record *record, const struct driver_call *call)
{
    const enum failure_kind kind = kind_of_failure(call);
    struct failed_call described;
    if (kind == FAILURE_HARMLESS || !recorder.peek_failure(&described) ||
        described.code != (int)call->status)
        return;
    if (kind == FAILURE_TO_START)
        note_start_failure(record, &described);
    else if ((checks & STRICT_CALLS) && (call->found.is_injected || !is_fault(described.code)))
        note_failed_call(record, &described, kind,
                         kind == FAILURE_TO_MAKE ? call->event.result : NULL);
}

static void after(struct driver_call *call, void *state)
{
    (void)state;
    const enum operation operation = call->event.operation;
    if (call->status != CUDA_SUCCESS)
        after_failure(record_in_use(), call);
    else if (operation == OP_START && (checks & STRICT_CALLS))
        listen_for_refusals();
    else if (operation == OP_LAUNCH || kind_of_call(call) == FAILURE_TO_MAKE)
        note_later_success(record_in_use(), call);
}

static unsigned phases_for(const struct driver_function *function)
{
    return (checks & STRICT_CALLS) || (checks && function->operation == OP_START) ? PHASE_AFTER : 0;
}

const struct listener strict_listener = {phases_for, NULL, after, NULL};

void judge_calls(void)
{
    judge_unread_failures();
    recorder.note_report();
}

/* A forked child may never need CUDA, or find that its parent has started it. */
static bool has_failed_by_itself(void)
{
    const struct fault_notice notice = new_start_notice();
    const bool may_not_have_started =
        notice.pid == first_process && (notice.failure.call.code || !record_in_use());
    return (may_not_have_started && ask_reporter(&notice)) || has_unread_failure();
}

/* That command is no parent of this process, and cannot set its status. */
static bool has_attached_run_failed(void)
{
    const char *const attached = environment(RUN_ATTACHED_VARIABLE);
    const struct fault_notice notice = new_notice(NOTICE_VERDICT);
    return attached && strtol(attached, NULL, 10) == notice.pid && ask_reporter(&notice);
}

static void judge_at_exit(int status, void *unused)
{
    (void)unused;
    SCOPED_LISTENING;
    judge_unread_failures();
    const bool has_failed =
        environment(RUN_VARIABLE) ? has_attached_run_failed() : has_failed_by_itself();
    /* Called again from a handler, glibc's exit goes on, and ends with the new status. */
    if (has_failed && (unsigned char)status == 0)
        exit(EXIT_FAILURE); // NOLINT(cert-env32-c)
}

/* One handler runs all the ELF destructors, so one that is added now runs after the last. */
__attribute__((destructor)) static void add_last_handler(void)
{
    if (checks)
        on_exit(judge_at_exit, NULL);
}
