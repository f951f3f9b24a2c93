#include "agent/calls/unread.h"

#include "agent/calls/logged_reason.h"
#include "agent/calls/status_path.h"
#include "agent/fault/monitor.h"
#include "agent/link/notices.h"
#include "agent/record/recorder.h"
#include "diagnose/facts.h"
#include "os/lock.h"
#include "os/process.h"

#include <stdlib.h>

enum { MOST_FAILURES = 64 };

/* The failures at one site since the last error was last read. */
struct waiting_failure {
    struct past_failure first;
    struct status_path path;
    enum failure_kind kind;
    const void *result;
    uint64_t reads; /* of the last error, before it */
};

struct waiting_failures {
    size_t count;
    struct waiting_failure each[MOST_FAILURES]; /* the earliest first */
};

DEFINE_LOCK(waiting)
static struct waiting_failures waiting;
static atomic_bool has_any; /* so that a success takes no lock */
static atomic_bool has_finding;

static bool was_read(const struct waiting_failure *failure)
{
    return count_reads(&failure->path) != failure->reads;
}

typedef bool failure_test(const struct waiting_failure *failure, const void *data);

/* Those that have been read go too. */
static void drop_failures(failure_test *is_settled, const void *data)
{
    lock_waiting();
    size_t kept = 0;
    for (size_t i = 0; i < waiting.count; i++) {
        if (was_read(&waiting.each[i]) || is_settled(&waiting.each[i], data))
            continue;
        if (kept != i)
            waiting.each[kept] = waiting.each[i];
        kept++;
    }
    waiting.count = kept;
    has_any = kept > 0;
    unlock_waiting();
}

/* Every later call returns a fault's status, so any of them may be where it is read. */
static bool is_read_with(const struct waiting_failure *failure, const void *used)
{
    const struct failed_call *const call = used;
    return call && is_fault(call->code) && failure->first.call.code == call->code;
}

/* A fault, or code that does not load, makes several calls fail. */
static bool count_repeat(const struct failed_call *call)
{
    bool is_repeat = false;
    lock_waiting();
    for (size_t i = 0; i < waiting.count && !is_repeat; i++) {
        struct past_failure *const first = &waiting.each[i].first;
        is_repeat = first->call.code == call->code &&
                    (first->call.site == call->site || is_fault(call->code) ||
                     waiting.each[i].kind == FAILURE_TO_LOAD);
        first->count += is_repeat && first->call.site == call->site;
    }
    unlock_waiting();
    return is_repeat;
}

/* A reset does without what it cannot release, and only a launch needs its code to load. */
static bool fails_its_caller(const struct status_path *path, enum failure_kind kind)
{
    if (kind == FAILURE_TO_LOAD)
        return starts_with(path->function, "cudaLaunch") ||
               strcmp(path->function, "cudaGetKernel") == 0;
    return strcmp(path->function, "cudaDeviceReset") != 0;
}

void note_failed_call(const struct record *record, const struct failed_call *call,
                      enum failure_kind kind, const void *result)
{
    const struct status_path path = find_status_path(record, call->site);
    drop_failures(is_read_with, path.use == STATUS_USED ? call : NULL);
    if (path.use == STATUS_USED || !fails_its_caller(&path, kind) || count_repeat(call))
        return;
    struct waiting_failure failure = {describe_past_failure(record, call), path, kind, result,
                                      count_reads(&path)};
    if (call->is_recorded && !failure.first.is_injected)
        add_logged_reason(&failure.first.call);
    FORMAT(failure.first.runtime_function, "%s",
           kind == FAILURE_TO_LOAD ? "cudaLaunchKernel" : path.function);
    lock_waiting();
    if (waiting.count < MOST_FAILURES)
        waiting.each[waiting.count++] = failure;
    has_any = true;
    unlock_waiting();
}

struct success {
    const struct driver_call *call;
    int thread;
    uint32_t site;
};

static bool is_made_up_for(const struct waiting_failure *failure, const void *data)
{
    const struct success *const success = data;
    const struct driver_call *const call = success->call;
    const uintptr_t caller = (uintptr_t)call->caller;
    if (failure->first.call.thread != success->thread)
        return false;
    if (call->event.operation == OP_LAUNCH)
        return failure->kind == FAILURE_TO_LOAD && caller >= failure->path.runtime_start &&
               caller < failure->path.runtime_end;
    return failure->kind == FAILURE_TO_MAKE &&
           (failure->result == call->event.result || failure->first.call.site == success->site);
}

void note_later_success(struct record *record, const struct driver_call *call)
{
    if (!has_any)
        return;
    const uint32_t site = call->event.operation == OP_LAUNCH ? 0 : site_of_call(record, call);
    drop_failures(is_made_up_for, &(struct success){call, process_identity()->thread, site});
}

static bool is_proved_alone(const struct waiting_failure *failure)
{
    return failure->kind != FAILURE_TO_MAKE && failure->path.use == STATUS_DROPPED &&
           !was_read(failure);
}

/* A program that tests its pointer in place of the status does not go on to fail. */
static enum failure_verdict judge(const struct waiting_failures *all, size_t index)
{
    const struct waiting_failure *const failure = &all->each[index];
    if (failure->path.use != STATUS_DROPPED)
        return FAILURE_UNTRACED;
    bool is_proved = is_proved_alone(failure) || has_faulted();
    for (size_t i = index + 1; i < all->count; i++)
        is_proved |= is_proved_alone(&all->each[i]) &&
                     all->each[i].first.call.thread == failure->first.call.thread;
    return is_proved ? FAILURE_UNREAD : FAILURE_MAYBE_SEEN;
}

bool is_unread_failure(uint32_t site)
{
    bool is_unread = false;
    lock_waiting();
    for (size_t i = 0; i < waiting.count; i++)
        is_unread |= waiting.each[i].first.call.site == site && !was_read(&waiting.each[i]);
    unlock_waiting();
    return is_unread;
}

void judge_unread_failures(void)
{
    SCOPED_LISTENING;
    struct waiting_failures *const taken = has_any ? malloc(sizeof *taken) : NULL;
    if (!taken)
        return;
    lock_waiting();
    *taken = waiting;
    waiting.count = 0;
    unlock_waiting();
    for (size_t i = 0; i < taken->count; i++) {
        if (was_read(&taken->each[i]))
            continue;
        struct fault_notice notice = new_notice(NOTICE_PAST_FAILURE);
        notice.failure = taken->each[i].first;
        notice.failure.verdict = judge(taken, i);
        if (ask_reporter(&notice) && notice.failure.verdict == FAILURE_UNREAD)
            has_finding = true;
    }
    free(taken);
}

bool has_unread_failure(void)
{
    return has_finding;
}

void forget_unread_failures(void)
{
    waiting.count = 0;
    has_any = has_finding = false;
    forget_status_paths();
}
