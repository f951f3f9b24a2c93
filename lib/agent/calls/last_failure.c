#include "agent/calls/last_failure.h"

#include "agent/calls/failure_kind.h"
#include "agent/calls/logged_reason.h"
#include "agent/calls/unread.h"
#include "agent/link/notices.h"
#include "agent/link/run_link.h"
#include "agent/record/recorder.h"
#include "agent/registry/shared_record.h"
#include "os/lock.h"
#include "os/settings.h"

#include <stdlib.h>
#include <string.h>

DEFINE_LOCK(last_failure)

static void explain_at_exit(int status, void *unused)
{
    struct record *const record = record_in_use();
    (void)unused;
    if (!record || !atomic_exchange(&record->last.is_unexplained, false) ||
        (unsigned char)status == 0)
        return;
    char answer[SUMMARY_SIZE];
    struct fault_notice notice = new_notice(NOTICE_PAST_FAILURE);
    lock_last_failure();
    notice.failure = record->last.call;
    unlock_last_failure();
    if (!is_unread_failure(notice.failure.call.site))
        tell_run(&notice, answer);
}

/* A launch's shape is not among its arguments. */
static bool is_same_call(const struct failed_call *one, const struct failed_call *other)
{
    bool is_same = one->site == other->site && one->code == other->code && !one->launch &&
                   one->argument_count == other->argument_count;
    for (size_t i = 0; is_same && i < one->argument_count; i++)
        is_same = one->arguments[i].value == other->arguments[i].value;
    return is_same;
}

/* Reading the driver's log takes far longer than a failing call, so a loop does it once. */
static void add_reason(const struct record *record, struct failed_call *call)
{
    lock_last_failure();
    const bool is_repeat = is_same_call(call, &record->last.call.call);
    if (is_repeat)
        memcpy(call->reason, record->last.call.call.reason, sizeof call->reason);
    unlock_last_failure();
    if (!is_repeat)
        add_logged_reason(call);
}

void keep_last_failure(struct record *record, const struct driver_call *call,
                       const struct failed_call *described)
{
    static atomic_flag has_handler = ATOMIC_FLAG_INIT;
    if (kind_of_failure(call) == FAILURE_HARMLESS || !environment(RUN_VARIABLE))
        return;
    struct past_failure failure = describe_past_failure(record, described);
    if (!failure.is_injected)
        add_reason(record, &failure.call);
    lock_last_failure();
    record->last.call = failure;
    record->last.is_unexplained = true;
    unlock_last_failure();
    /* Later than CUDA's own, so it runs while the record still has the program's buffers. */
    if (!atomic_flag_test_and_set(&has_handler))
        on_exit(explain_at_exit, NULL);
}
