/* A folder may hold several attempts at a job, and a rank may have several processes. */
#ifndef SUMMARY_ATTEMPTS_H
#define SUMMARY_ATTEMPTS_H

#include "summary/process.h"

struct attempt {
    struct list processes;
    int64_t started;
    int64_t last_seen;
};

/* Returns a list of attempts, the earliest first. */
struct list find_attempts(struct arena *arena, const struct list *processes);

#endif
