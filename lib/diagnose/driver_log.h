/* Reading the driver's log. */
#ifndef DIAGNOSE_DRIVER_LOG_H
#define DIAGNOSE_DRIVER_LOG_H

#include <stdbool.h>
#include <stddef.h>

enum { MAX_LOGGED_FAILURES = 8 };

struct logged_failure {
    int code;
    long age_ms;
    bool already_poisoned; /* the context had faulted before this call */
    char function[48];     /* without _v2 or _ptsz; "" if the runtime refused the call itself */
    char reason[400];      /* may be "" */
};

/* Puts the log's lines together: any reasons, then "Returning 1 (NAME) from cuFunction". */
struct log_reader {
    struct logged_failure pending;
    long reason_ms;
};

/* Returns true, and fills `failure`, when `message` completes one. `time_ms` is the line's. */
bool log_reader_add(struct log_reader *reader, const char *message, long time_ms,
                    struct logged_failure *failure);

/* One thread's latest failures, oldest first. */
struct driver_log {
    size_t count;
    struct logged_failure failures[MAX_LOGGED_FAILURES];
};

/* Destroys `text`, which is as cuLogsDumpToMemory wrote it. `now_ms` counts from 1970. */
void driver_log_parse(struct driver_log *log, char *text, unsigned long thread, long long now_ms);

#endif
