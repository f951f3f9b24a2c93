/* Each thread's reports. They are on the heap, so that threads that never fail pay nothing. */
#include "check/failure.h"

#include <pthread.h>
#include <stdlib.h>

static _Thread_local struct roomy_report *reports;
static _Thread_local const cucheck_report *last;
static pthread_key_t key;
static bool has_key;

static void free_reports(void *memory)
{
    reports = NULL;
    last = NULL;
    free(memory);
}

static void make_key(void)
{
    has_key = pthread_key_create(&key, free_reports) == 0;
}

struct roomy_report *thread_report(bool nested)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!reports) {
        pthread_once(&once, make_key);
        reports = malloc(2 * sizeof *reports);
        if (!reports)
            return NULL;
        if (has_key)
            pthread_setspecific(key, reports);
    }
    return &reports[nested];
}

void set_last_report(const cucheck_report *report)
{
    last = report;
}

const cucheck_report *cucheck_last_report(void)
{
    return last;
}
