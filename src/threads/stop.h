/* Stopping one thread for a moment, with ptrace. */
#ifndef THREADS_STOP_H
#define THREADS_STOP_H

#include "threads/registers.h"

#include <stdbool.h>
#include <sys/types.h>

struct stop {
    pid_t thread;
    bool (*is_still_safe)(void *data); /* asked at the last moment */
    void (*look)(const struct registers *registers, void *data);
    void *data;
};

/* Returns 0 if `look` was called; EAGAIN if it was no longer safe; ETIMEDOUT if the thread did not
 * stop; ESRCH if it is gone; or ptrace's refusal. The thread is never left attached. */
int stop_and_look(const struct stop *stop);

#endif
