#include "sink/log.h"

#include "os/clock.h"
#include "os/lock.h"
#include "os/process.h"
#include "os/settings.h"
#include "protocol/notice.h"
#include "sink/destination.h"
#include "sink/fold.h"

#include <stdlib.h>

struct cucheck_log {
    struct destination destination;
    cucheck_sink wrapped; /* takes the destination's place, unless its `write` is NULL */
    struct fold_table repeats;
    cucheck_log *next;
    int flushers; /* threads that reached it through the list, which closing waits for */
};

DEFINE_LOCK(logs)
static cucheck_log *open_logs;
static cucheck_log default_log;
static cucheck_log runs_log;
static atomic_bool ending;

static void add_to_open_logs(cucheck_log *log)
{
    lock_logs();
    log->next = open_logs;
    open_logs = log;
    unlock_logs();
}

bool log_wraps_sink(const cucheck_log *log)
{
    return log->wrapped.write != NULL;
}

int log_write(const cucheck_log *log, const cucheck_report *report)
{
    if (log_wraps_sink(log))
        return log->wrapped.write(report, log->wrapped.data);
    destination_write(&log->destination, report);
    return 0;
}

bool take_count(struct repeat repeat, cucheck_report *report)
{
    struct fold_entry *const entry = repeat.due;
    long long shown = atomic_load(&entry->shown);
    do {
        if (repeat.count <= shown)
            return false;
    } while (!atomic_compare_exchange_weak(&entry->shown, &shown, repeat.count));
    report_begin(report, NULL, entry->library, entry->code, &entry->site);
    report_set_text(report, CUCHECK_TEXT_MESSAGE, entry->message);
    report->origin = ORIGIN_REPEAT;
    report->numbers[CUCHECK_NUMBER_TIME_US] = wall_clock_us();
    report->numbers[CUCHECK_NUMBER_COUNT] = repeat.count;
    report->numbers[CUCHECK_NUMBER_THREAD] = -1;
    return true;
}

static const cucheck_log *opened_default_log(void)
{
    return default_log_sink().data;
}

static void write_count(const cucheck_log *log, struct repeat repeat)
{
    cucheck_report report;
    if (take_count(repeat, &report) && log_write(log, &report) != 0)
        log_write(opened_default_log(), &report);
}

static void write_last_counts(const struct fold_table *repeats, const cucheck_log *log)
{
    for (size_t i = 0; i < FOLD_BUCKETS; i++)
        for (struct fold_entry *entry = atomic_load(&repeats->buckets[i]); entry;
             entry = entry->next)
            write_count(log, (struct repeat){atomic_load(&entry->count), entry});
}

static bool is_power_of_ten(long long count)
{
    while (count % 10 == 0)
        count /= 10;
    return count == 1;
}

static struct repeat count_repeat(cucheck_log *log, const cucheck_report *report)
{
    struct repeat repeat = {.count = 1};
    /* With nothing written there is nothing to fold, and cucheck_last_report stays whole. */
    if (!report->may_fold || log->destination.kind == TO_NOWHERE || !settings()->fold ||
        atomic_load(&ending))
        return repeat;
    struct fold_entry *const entry = fold_count(&log->repeats, report, &repeat.count);
    repeat.due = entry && is_power_of_ten(repeat.count) ? entry : NULL;
    return repeat;
}

struct repeat log_fold(cucheck_log *log, cucheck_report *report)
{
    const struct repeat repeat = count_repeat(log, report);
    report->numbers[CUCHECK_NUMBER_COUNT] = repeat.count;
    report->is_counted = true;
    return repeat;
}

/* A check counts its report itself, so this counts only what a user's sink has passed on. */
static int receive(const cucheck_report *report, void *log)
{
    if (!report)
        return 0;
    if (report->is_counted && log_wraps_sink(log))
        return log_write(log, report);
    const struct repeat repeat = count_repeat(log, report);
    if (repeat.due)
        write_count(log, repeat);
    return repeat.count == 1 ? log_write(log, report) : 0;
}

cucheck_sink cucheck_log_sink(cucheck_log *log)
{
    return (cucheck_sink){log ? receive : NULL, log};
}

cucheck_log *log_of_sink(cucheck_sink sink)
{
    return sink.write == receive ? sink.data : NULL;
}

static void open_default_log(void)
{
    const char *const target = environment("CUCHECK_LOG");
    const char *const problem =
        destination_parse(&default_log.destination, target ? target : "", settings()->format);
    if (problem)
        warn_about_setting("CUCHECK_LOG", target, problem);
    add_to_open_logs(&default_log);
}

cucheck_sink default_log_sink(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_default_log);
    return cucheck_log_sink(&default_log);
}

bool is_default_log_silent(void)
{
    return opened_default_log()->destination.kind == TO_NOWHERE;
}

static void open_runs_log(void)
{
    runs_log.destination.kind = TO_RUN;
    add_to_open_logs(&runs_log);
}

void log_for_run(const cucheck_report *report)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!environment(RUN_VARIABLE) ||
        report->numbers[CUCHECK_NUMBER_PID] != process_identity()->pid ||
        !(environment(RUN_LOG_VARIABLE) || is_one_of_ranks(environment)))
        return;
    pthread_once(&once, open_runs_log);
    receive(report, &runs_log);
}

cucheck_log *log_create(const char *target, cucheck_format format, const char **problem)
{
    *problem = NULL;
    cucheck_log *const log = calloc(1, sizeof *log);
    if (!log)
        return NULL;
    if ((unsigned)format > CUCHECK_FORMAT_LINE)
        *problem = "the format is not one of cucheck_format";
    else
        *problem =
            target ? destination_parse(&log->destination, target, format) : "the target is NULL";
    if (*problem) {
        free(log);
        return NULL;
    }
    add_to_open_logs(log);
    return log;
}

cucheck_log *log_create_for_sink(cucheck_sink sink)
{
    cucheck_log *const log = calloc(1, sizeof *log);
    if (!log)
        return NULL;
    log->wrapped = sink;
    add_to_open_logs(log);
    return log;
}

static void free_log(cucheck_log *const *closed)
{
    cucheck_log *const log = *closed;
    for (bool is_listed = true; is_listed;) {
        lock_logs();
        cucheck_log **link = &open_logs;
        while (*link != log)
            link = &(*link)->next;
        is_listed = log->flushers > 0;
        if (!is_listed)
            *link = log->next;
        unlock_logs();
        if (is_listed)
            sleep_ms(1);
    }
    fold_clear(&log->repeats);
    free(log);
}

void cucheck_log_close(cucheck_log *log)
{
    if (!log)
        return;
    /* A cleanup function, because a wrapped sink may throw. */
    __attribute__((cleanup(free_log))) cucheck_log *const closed = log;
    write_last_counts(&closed->repeats, closed);
}

/* Moves the caller's hold from `log`, or from the start for NULL, to the next. */
static cucheck_log *hold_next(cucheck_log *log)
{
    lock_logs();
    cucheck_log *const next = log ? log->next : open_logs;
    if (log)
        log->flushers--;
    if (next)
        next->flushers++;
    unlock_logs();
    return next;
}

__attribute__((destructor(101))) void logs_flush(void)
{
    atomic_store(&ending, true);
    for (cucheck_log *log = hold_next(NULL); log; log = hold_next(log))
        write_last_counts(&log->repeats, log_wraps_sink(log) ? opened_default_log() : log);
}

/* A child's failures are its own: it shows its first in full, and not its parent's counts. */
static void forget_repeats(void)
{
    for (cucheck_log *log = open_logs; log; log = log->next) {
        fold_clear(&log->repeats);
        log->flushers = 0;
    }
}

__attribute__((constructor(101))) static void watch_fork(void)
{
    pthread_atfork(NULL, NULL, forget_repeats);
}
