/* Where reports go, and what a fatal check does afterwards. */
#ifndef CUCHECK_SINK_H
#define CUCHECK_SINK_H

#include "report.h"

CUCHECK_BEGIN_C_

/* `write` runs on the failing thread with no lock held, so several threads may be in it at once.
 * It returns 0, or non-zero to pass the report on to the default log. It may throw, exit and use
 * checks, whose own reports go to the default log. It must not longjmp out.
 * A report that no check asked for (a kernel's fault, a hang, a segfault or a guard's finding)
 * comes on a thread of the library's own, while the program is held. If `write` throws there, the
 * report is passed on. If it takes over 2 s, the report goes to stderr as well, and the program
 * goes on; `report` stays valid until `write` returns.
 * A NULL `write` means "no sink here". This struct will not change. */
typedef struct cucheck_sink {
    int (*write)(const cucheck_report *report, void *data);
    void *data;
} cucheck_sink;

/* Sets the process's sink, and returns the previous one. Unless called from a sink, it waits for
 * other threads to leave the previous one, whose data may then be freed. It gives up on a call on
 * the library's own thread 10 s after that began. */
CUCHECK_API cucheck_sink cucheck_set_sink(cucheck_sink sink);

/* Sets the calling thread's sink, which overrides the process's, and returns the previous one.
 * It waits in the same way for a late call of that one on the library's own thread. */
CUCHECK_API cucheck_sink cucheck_set_thread_sink(cucheck_sink sink);

/* Takes a cucheck_sink, and makes it the calling thread's until the enclosing scope ends. */
#define CUCHECK_SCOPED_SINK(...)                                                             \
    __attribute__((__cleanup__(CUCHECK_OWN_(restore_sink_)), __unused__)) const cucheck_sink \
    CUCHECK_PASTE_(cucheck_outer_sink_, __COUNTER__) = cucheck_set_thread_sink(__VA_ARGS__)

static __inline__ void cucheck_restore_sink_(const cucheck_sink *cucheck_outer)
{
    cucheck_set_thread_sink(*cucheck_outer);
}

/* A built-in sink. The default log is the one that CUCHECK_LOG and CUCHECK_FORMAT describe. */
typedef struct cucheck_log cucheck_log;

/* `target` is "stderr", "syslog", "none", or a file to append to, with %h for the host, %p the pid
 * and %r the rank. The file is opened for each report; if that fails, the report goes to stderr
 * with the reason. On bad input or with no memory, reports why and returns NULL. */
CUCHECK_API cucheck_log *cucheck_log_open(const char *target, cucheck_format format);

/* A log that folds repeats in front of a program's own sink. That gets a failure's first report,
 * and then only counts: reports whose CUCHECK_NUMBER_COUNT is over 1. It gets the last counts from
 * cucheck_log_close. If the process ends first, they go to the default log, since the sink's data
 * may be gone by then. With a NULL `write` or no memory, reports why and returns NULL. Since 1.2.
 */
CUCHECK_API cucheck_log *cucheck_log_wrap(cucheck_sink sink);

/* For a NULL log, this is "no sink here". */
CUCHECK_API cucheck_sink cucheck_log_sink(cucheck_log *log);

/* Writes the last counts of folded repeats and frees the log, which must no longer be in use as
 * a sink. Accepts NULL. */
CUCHECK_API void cucheck_log_close(cucheck_log *log);

/* `handle` runs on each failing thread, after the sink. It may end the process, throw or longjmp;
 * if it returns, so does the check. `report` lasts until the thread's next failure, and is NULL if
 * there was no memory to keep it. A NULL `handle` is the default: exit(EXIT_FAILURE), or abort()
 * under CUCHECK_ABORT. This struct will not change. */
typedef struct cucheck_fatal_handler {
    void (*handle)(const cucheck_report *report, void *data);
    void *data;
} cucheck_fatal_handler;

/* Returns the previous handler. */
CUCHECK_API cucheck_fatal_handler cucheck_set_fatal_handler(cucheck_fatal_handler handler);

CUCHECK_END_C_

#endif
