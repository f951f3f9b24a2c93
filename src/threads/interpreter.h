/* Finding CPython and its threads in another process. */
#ifndef THREADS_INTERPRETER_H
#define THREADS_INTERPRETER_H

#include "threads/target.h"
#include "util/python_layout.h"

enum { MAX_PYTHON_THREADS = 4096 };

struct interpreter {
    struct target *target;
    const struct python_layout *layout; /* NULL with no Python that is known */
    const struct module *module;        /* the program, or libpython */
    const struct module *launcher;      /* the program, if it is Python's own; or NULL */
    size_t thread_count;
    struct python_thread {
        pid_t id; /* in its own namespace */
        uint64_t state;
    } threads[MAX_PYTHON_THREADS];
};

void find_interpreter(struct target *target, struct interpreter *interpreter);

#endif
