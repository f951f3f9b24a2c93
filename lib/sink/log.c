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

static void write_count(cucheck_log *log, struct fold_entry *entry, long long count)
{
    long long shown = atomic_load(&entry->shown);
    do {
        if (count <= shown)
            return;
    } while (!atomic_compare_exchange_weak(&entry->shown, &shown, count));
    cucheck_report report;
    report_begin(&report, NULL, entry->library, entry->code, &entry->site);
    report_set_text(&report, CUCHECK_TEXT_MESSAGE, entry->message);
    report.origin = ORIGIN_REPEAT;
    report.numbers[CUCHECK_NUMBER_TIME_US] = wall_clock_us();
    report.numbers[CUCHECK_NUMBER_COUNT] = count;
    report.numbers[CUCHECK_NUMBER_THREAD] = -1;
    destination_write(&log->destination, &report);
}

static void write_last_counts(cucheck_log *log)
{
    for (size_t i = 0; i < FOLD_BUCKETS; i++)
        for (struct fold_entry *entry = atomic_load(&log->repeats.buckets[i]); entry;
             entry = entry->next)
            write_count(log, entry, atomic_load(&entry->count));
}

static bool is_power_of_ten(long long count)
{
    while (count % 10 == 0)
        count /= 10;
    return count == 1;
}

/* Returns how often this failure has been seen, or 1 if it is to be written in full. */
static long long count_repeat(cucheck_log *log, const cucheck_report *report)
{
    /* With nothing written there is nothing to fold, and cucheck_last_report stays whole. */
    if (!report->may_fold || log->destination.kind == TO_NOWHERE || !settings()->fold ||
        atomic_load(&ending))
        return 1;
    long long count = 1;
    struct fold_entry *const entry = fold_count(&log->repeats, report, &count);
    if (entry && is_power_of_ten(count))
        write_count(log, entry, count);
    return count;
}

bool log_fold(cucheck_log *log, cucheck_report *report)
{
    report->numbers[CUCHECK_NUMBER_COUNT] = count_repeat(log, report);
    return report->numbers[CUCHECK_NUMBER_COUNT] > 1;
}

void log_write(cucheck_log *log, const cucheck_report *report)
{
    destination_write(&log->destination, report);
}

/* Runs only when a user's sink passes a report on; a check calls the two halves itself. */
static int receive(const cucheck_report *report, void *log)
{
    if (report && count_repeat(log, report) == 1)
        log_write(log, report);
    return 0;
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
    return log_of_sink(default_log_sink())->destination.kind == TO_NOWHERE;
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

void cucheck_log_close(cucheck_log *log)
{
    if (!log)
        return;
    write_last_counts(log);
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
        write_last_counts(log);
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
