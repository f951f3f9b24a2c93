/* The built-in sinks: a destination, and the folding of repeats. */
#ifndef SINK_LOG_H
#define SINK_LOG_H

#include "report/record.h"

#include <cucheck/sink.h>

cucheck_sink default_log_sink(void);
bool is_default_log_silent(void);

/* Returns NULL, with what is wrong in `problem`, or with NULL there if memory ran out. */
cucheck_log *log_create(const char *target, cucheck_format format, const char **problem);

/* NULL for a sink of the user's. Knowing the log lets a repeat skip diagnosis. */
cucheck_log *log_of_sink(cucheck_sink sink);

/* True if `report` is a repeat, which the log has counted and does not want in full. */
bool log_fold(cucheck_log *log, cucheck_report *report);
void log_write(cucheck_log *log, const cucheck_report *report);

/* Under `cucheck run`, gives that a copy of this process's own report, for its --log or its summary
 * of several ranks. */
void log_for_run(const cucheck_report *report);

/* Writes the counts not yet shown, and stops folding: the process is ending. */
void logs_flush(void);

#endif
