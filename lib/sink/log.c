#include "sink/log.h"

#include "platform/lock.h"
#include "platform/settings.h"
#include "report/failure.h"
#include "sink/destination.h"
#include "sink/fold.h"

#include <pthread.h>
#include <stdlib.h>

struct cucheck_log {
    struct destination destination;
    struct fold_table repeats;
    cucheck_log *next;
};

static cucheck_log default_log;
static cucheck_log *open_logs; /* under the library's lock */
static atomic_bool ending;

static void add_to_open_logs(cucheck_log *log)
{
    library_lock();
    log->next = open_logs;
    open_logs = log;
    library_unlock();
}

static void write_count(cucheck_log *log, struct fold_entry *entry, long long count)
{
    static cucheck_report report;
    library_lock();
    if (count > entry->shown) {
        entry->shown = count;
        report_begin(&report, entry->library, entry->code, &entry->site);
        report.origin = ORIGIN_REPEAT;
        report.numbers[CUCHECK_NUMBER_COUNT] = count;
        report.numbers[CUCHECK_NUMBER_THREAD] = -1;
        destination_write(&log->destination, &report);
    }
    library_unlock();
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
static long long count_repeat(cucheck_log *log, const cucheck_report *report, unsigned long place)
{
    /* With nothing written there is nothing to fold, and cucheck_last_report stays whole. */
    if (log->destination.kind == TO_NOWHERE || !settings()->fold || atomic_load(&ending))
        return 1;
    /* A kernel fault ends its process, so two of them are never repeats. */
    const bool has_site =
        (*report->texts[CUCHECK_TEXT_FILE] || place) && report->origin != ORIGIN_KERNEL;
    long long count = 1;
    struct fold_entry *const entry =
        has_site ? fold_count(&log->repeats, report, place, &count) : NULL;
    if (entry && is_power_of_ten(count))
        write_count(log, entry, count);
    return count;
}

bool log_fold(cucheck_log *log, cucheck_report *report, unsigned long place)
{
    report->numbers[CUCHECK_NUMBER_COUNT] = count_repeat(log, report, place);
    return report->numbers[CUCHECK_NUMBER_COUNT] > 1;
}

void log_write(cucheck_log *log, const cucheck_report *report)
{
    destination_write(&log->destination, report);
}

/* Runs only when a user's sink passes a report on; a check calls the two halves itself. */
static int receive(const cucheck_report *report, void *log)
{
    if (report && count_repeat(log, report, 0) == 1)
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

cucheck_log *cucheck_log_open(const char *target, cucheck_format format)
{
    const struct own_call *const call = OWN_CALL_UNPLACED();
    cucheck_log *const log = calloc(1, sizeof *log);
    if (!log) {
        fail_own_call(call, CUCHECK_ERROR_SYSTEM, "there is no memory for a log");
        return NULL;
    }
    const char *problem = "the target is NULL";
    if ((unsigned)format > CUCHECK_FORMAT_LINE)
        problem = "the format is not one of cucheck_format";
    else if (target)
        problem = destination_parse(&log->destination, target, format);
    if (problem) {
        free(log);
        fail_own_call(call, CUCHECK_ERROR_MISUSE, "%s", problem);
        return NULL;
    }
    add_to_open_logs(log);
    return log;
}

void cucheck_log_close(cucheck_log *log)
{
    if (!log)
        return;
    library_lock();
    write_last_counts(log);
    cucheck_log **link = &open_logs;
    while (*link != log)
        link = &(*link)->next;
    *link = log->next;
    library_unlock();
    fold_clear(&log->repeats);
    free(log);
}

__attribute__((destructor(101))) void logs_flush(void)
{
    atomic_store(&ending, true);
    library_lock();
    for (cucheck_log *log = open_logs; log; log = log->next)
        write_last_counts(log);
    library_unlock();
}

/* A child's failures are its own: it shows its first in full, and not its parent's counts. */
static void forget_repeats(void)
{
    for (cucheck_log *log = open_logs; log; log = log->next)
        fold_clear(&log->repeats);
}

__attribute__((constructor(101))) static void watch_fork(void)
{
    pthread_atfork(NULL, NULL, forget_repeats);
}
