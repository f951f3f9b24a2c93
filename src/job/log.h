/* Keeping a process's lines for the account, and writing them into the folder of --log. */
#ifndef JOB_LOG_H
#define JOB_LOG_H

#include "job/processes.h"

struct job_log {
    const char *folder; /* NULL without --log */
    bool has_failed;
};

/* Makes the folder. False, after a complaint, if it cannot be written. */
bool log_prepare(const struct job_log *log);

/* These two take over `lines`, which is one object or an array of them. */
void log_add(struct job_log *log, struct process *process, json_t *lines);
void log_stall(struct job_log *log, struct process *process, json_t *lines);

void log_end_of_stall(const struct job_log *log, struct process *process);

/* For a launcher, which is no part of its job. */
void log_withdraw(const struct job_log *log, struct process *process);

#endif
