#include "agent/hang/hang.h"

#include "agent/fault/monitor.h"
#include "agent/hang/board.h"
#include "agent/hang/due_marks.h"
#include "agent/hang/dump_trigger.h"
#include "agent/hang/ending.h"
#include "agent/hang/marks.h"
#include "agent/record/recorder.h"
#include "agent/registry/shared_record.h"
#include "agent/registry/streams.h"
#include "os/clock.h"
#include "os/output.h"
#include "os/settings.h"
#include "os/thread.h"
#include "record/reading.h"

static const double most_idle_ms = 300;
static const double least_for_nccl_ms = 10000; /* it connects the ranks with no sign of progress */
static const double longest_hold_ms = 500;     /* of a mark that a wait needs */

static double limit_ms, step_ms;
static atomic_bool is_watching, is_writing;
static _Atomic uint32_t last_to_write;

struct stall {
    int thread;
    long long since;
    double quiet_ms; /* since work from before the wait last finished */
    double ms;       /* that count towards the limit */
};

/* What the watchdog saw at its last step. */
struct watch {
    struct stall stalls[MAX_WAITS];
    uint32_t reached[MAX_QUEUES];
    bool was_busy[MAX_QUEUES];
    uint32_t shared_marks;
};

struct progress {
    bool has_moved;
    bool has_moved_somewhere; /* on a stream with no queue, whose work may be of any age */
    uint32_t oldest;          /* no work that has finished in this step is older */
    struct coverage coverage;
};

static struct progress read_progress(struct record *record, struct watch *watch)
{
    read_marks(record);
    const uint32_t shared_marks = read_shared_marks();
    struct progress progress = {.has_moved_somewhere = shared_marks != watch->shared_marks,
                                .coverage = survey_marks(record)};
    watch->shared_marks = shared_marks;
    for (size_t i = 1; i < MAX_QUEUES; i++) {
        const uint32_t reached = record->queues[i].reached;
        const uint32_t first = watch->was_busy[i] ? watch->reached[i] + 1 : reached;
        if (reached != watch->reached[i]) {
            if (!progress.has_moved || is_mark_before(first, progress.oldest))
                progress.oldest = first;
            progress.has_moved = true;
        }
        watch->reached[i] = reached;
        watch->was_busy[i] = reached != record->queues[i].marked;
    }
    return progress;
}

/* Later work says nothing about a wait while earlier work is stuck, unless the wait is a poll,
 * which may be for ever new work. A call that is not for the GPU may be long for reasons of its
 * own, such as compiling a kernel. */
static void update_stall(struct stall *stall, const struct wait *wait,
                         const struct progress *progress, long long now)
{
    const struct coverage *const coverage = &progress->coverage;
    const struct stall fresh = {wait->thread, waiting_since(wait, now), 0, 0};
    const bool has_earlier_moved =
        progress->has_moved_somewhere ||
        (progress->has_moved && !is_mark_before(wait->mark, progress->oldest));
    if (!fresh.since || fresh.thread != stall->thread || fresh.since != stall->since ||
        has_earlier_moved) {
        *stall = fresh;
        return;
    }
    const bool has_earlier_work =
        coverage->has_written && !is_mark_before(wait->mark, coverage->oldest_written);
    const bool is_excused = (progress->has_moved && (is_polling(wait, now) || !has_earlier_work)) ||
                            !(wait->is_for_gpu || coverage->has_written);
    stall->quiet_ms += step_ms;
    stall->ms = is_excused ? 0 : stall->ms + step_ms;
}

/* A thread may have asked for the last time, and gone on to other things. */
static double proven_ms(const struct stall *stall, const struct wait *wait, long long now)
{
    const long long polled_ms = wait->polled_ms;
    return polled_ms && !wait->began_ms ? stall->ms - (double)(now - polled_ms) : stall->ms;
}

static void *write_due_marks(void *unused)
{
    SCOPED_LISTENING;
    write_marks_up_to(record_in_use(), last_to_write, NULL);
    is_writing = false;
    return unused;
}

/* A thread of its own does it, since the driver may block. */
static void stop_holding_marks(const struct coverage *coverage, uint32_t last)
{
    if (!coverage->has_due || is_mark_before(last, coverage->oldest_due) ||
        atomic_exchange(&is_writing, true))
        return;
    last_to_write = last;
    if (start_detached_thread(write_due_marks, NULL) != 0)
        is_writing = false;
}

/* Each piece of work that can finish unseen may rightly take as long as the limit. */
static void take_step(struct record *record, struct watch *watch)
{
    const struct progress progress = read_progress(record, watch);
    const double allowed_ms = limit_ms * (double)(progress.coverage.unseen + 1);
    const long long now = rough_monotonic_ms();
    record->has_lost_marks = progress.coverage.unseen || has_work_without_queue(record);
    for (size_t i = 0; i < MAX_WAITS; i++) {
        const struct wait *const wait = &record->waits[i];
        struct stall *const stall = &watch->stalls[i];
        update_stall(stall, wait, &progress, now);
        if (stall->quiet_ms >= limit_ms / 4 || stall->quiet_ms >= longest_hold_ms)
            stop_holding_marks(&progress.coverage, wait->mark);
        const double most_ms =
            stall->thread < 0 && allowed_ms < least_for_nccl_ms ? least_for_nccl_ms : allowed_ms;
        if (proven_ms(stall, wait, now) >= most_ms)
            end_for_hang(record, most_ms);
    }
}

static bool has_waits(const struct record *record)
{
    const long long now = rough_monotonic_ms();
    for (size_t i = 0; i < MAX_WAITS; i++)
        if (waiting_since(&record->waits[i], now))
            return true;
    return false;
}

/* False if a wait has begun meanwhile, and found the watchdog still there. */
static bool stop_watching(const struct record *record)
{
    is_watching = false;
    return !has_waits(record) || atomic_exchange(&is_watching, true);
}

/* It counts its own steps, so the time for which a process was stopped is left out. */
static void *keep_watch(void *unused)
{
    struct record *const record = record_in_use();
    struct watch watch = {0};
    double idle_ms = 0;
    SCOPED_LISTENING;
    while (idle_ms < most_idle_ms || !stop_watching(record)) {
        sleep_ms(step_ms);
        if (is_fault_under_way())
            memset(watch.stalls, 0, sizeof watch.stalls);
        else
            take_step(record, &watch);
        idle_ms = has_waits(record) ? 0 : idle_ms + step_ms;
    }
    return unused;
}

void hang_watch(void)
{
    atomic_thread_fence(memory_order_seq_cst); /* the caller's wait is noted first */
    if (limit_ms == 0 || is_watching || atomic_exchange(&is_watching, true))
        return;
    const int error = start_detached_thread(keep_watch, NULL);
    if (error)
        print_warning("a hang will not be noticed: %s", strerror(error));
}

static void forget_threads(void)
{
    is_watching = is_writing = false;
}

void hang_prepare(void)
{
    limit_ms = read_hang_limit() * 1000;
    if (limit_ms == 0)
        return;
    step_ms = limit_ms > 1000 ? 100 : limit_ms > 50 ? limit_ms / 10 : 5;
    pthread_atfork(NULL, NULL, forget_threads);
    intercept_also(FOR_HANG);
    recorder_note_all_waits(hang_watch);
    follow_progress();
    dump_trigger_prepare();
}
