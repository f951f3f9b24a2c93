/* The one way through: failure -> report -> diagnosis -> sink -> the caller's policy. */
#ifndef REPORT_FAILURE_H
#define REPORT_FAILURE_H

#include "report/record.h"

#include <cucheck/check.h>

struct failure {
    const cucheck_site *site; /* may be NULL */
    cucheck_library library;
    int code;
    unsigned flags;
    const void *caller;       /* the return address at which the backtrace starts */
    const cucheck_sink *sink; /* NULL for the usual one */
    const char *message;
    const char *legacy_line;
    int exit_status; /* for the default fatal handler; 0 means EXIT_FAILURE */

    /* For failures that no check saw: fills in the report, in place of diagnosis and backtrace. */
    void (*describe)(cucheck_report *report, void *data);
    void *describe_data;
    bool traced; /* the program may yet handle it, so it is nobody's last or first failure */
    unsigned long place; /* tells apart the places of failures that have no site */
};

void report_failure(const struct failure *failure);

/* True while the calling thread is making or delivering a report. */
bool is_reporting(void);

/* A call of one of the library's own functions. */
struct own_call {
    const cucheck_site *site;
    const void *caller;
};
#define OWN_CALL(site) (&(const struct own_call){site, __builtin_return_address(0)})
#define OWN_CALL_UNPLACED() \
    OWN_CALL((&(const cucheck_site){.size = sizeof(cucheck_site), .call = __func__}))

/* Both report, and return the status for that function to return. */
PRINTF_LIKE(3)
cucheck_status fail_own_call(const struct own_call *call, cucheck_status status, const char *format,
                             ...);
cucheck_status fail_cuda_call(const struct own_call *call, cucheck_library library, int code,
                              const char *step);

/* Returns `status`, having noted that a check around the call need not report it again. */
cucheck_status already_reported(cucheck_status status);

/* Runs the fatal handler; `report` may be NULL only when there was no memory to keep it. */
void run_fatal_handler(const cucheck_report *report, int exit_status);

/* The thread's two reports: the second is for checks inside a sink. NULL with no memory. */
cucheck_report *thread_report(bool nested);
void set_last_report(const cucheck_report *report);

/* Points `report` at the failure that it follows, or remembers it as the first. */
void link_to_history(cucheck_report *report);

#endif
