/* The one way through: a source -> facts -> rules -> report -> sink -> the caller's policy. */
#ifndef CHECK_FAILURE_H
#define CHECK_FAILURE_H

#include "diagnose/diagnose.h"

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
    struct observation seen;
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

/* These report, and return the status for that function to return. */
PRINTF_LIKE(3)
cucheck_status fail_own_call(const struct own_call *call, cucheck_status status, const char *format,
                             ...);
cucheck_status fail_cuda_call(const struct own_call *call, cucheck_library library, int code,
                              const char *step);
cucheck_status fail_driver_call(const struct own_call *call, const struct failed_call *failed,
                                const char *step);

/* Returns `status`, having noted that a check around the call need not report it again. */
cucheck_status already_reported(cucheck_status status);

/* Runs the fatal handler; `report` may be NULL only when there was no memory to keep it. */
void run_fatal_handler(const cucheck_report *report, int exit_status);

/* The thread's two reports: the second is for checks inside a sink. NULL with no memory. */
struct roomy_report *thread_report(bool nested);
void set_last_report(const cucheck_report *report);

/* Points `report` at the failure that it follows, or remembers it as the first. */
void link_to_history(cucheck_report *report);

/* Where to ask for the summary of this process's kernel fault, which is "" until it is reported. */
void set_kernel_history(const char *(*summary)(void));
const char *reported_kernel(void);

#endif
