/* The built-in sinks: a destination, and the folding of repeats. */
#ifndef SINK_LOG_H
#define SINK_LOG_H

#include "report/record.h"

#include <cucheck/sink.h>

cucheck_sink default_log_sink(void);
bool is_default_log_silent(void);

/* Returns NULL, with what is wrong in `problem`, or with NULL there if memory ran out. */
cucheck_log *log_create(const char *target, cucheck_format format, const char **problem);

/* A log that writes to a sink of the user's. NULL if memory ran out. */
cucheck_log *log_create_for_sink(cucheck_sink sink);

/* NULL for a sink of the user's. Knowing the log lets a repeat skip diagnosis. */
cucheck_log *log_of_sink(cucheck_sink sink);

/* Does writing to it run the user's code? */
bool log_wraps_sink(const cucheck_log *log);

struct repeat {
    long long count;        /* 1 for a failure that is wanted in full */
    struct fold_entry *due; /* NULL unless this count is one to be written */
};

/* Counts `report`, and stores the count in it. */
struct repeat log_fold(cucheck_log *log, cucheck_report *report);

/* Makes the report of a count that is due. False if a higher one has been made since. */
bool take_count(struct repeat repeat, cucheck_report *report);

/* Returns what a sink does. */
int log_write(const cucheck_log *log, const cucheck_report *report);

/* Under `cucheck run`, gives that a copy of this process's own report, for its --log or its summary
 * of several ranks. */
void log_for_run(const cucheck_report *report);

/* Writes the counts not yet shown, and stops folding: the process is ending. It calls no sink of
 * the user's. */
void logs_flush(void);

#endif
