/* The Python frames of another process's thread. */
#ifndef THREADS_SCRIPT_H
#define THREADS_SCRIPT_H

#include "threads/interpreter.h"

enum { MAX_SCRIPT_FRAMES = 1024, MAX_SCRIPT_VALUES = 64 };

struct script_stack {
    size_t depth;
    struct script_frame {
        uint64_t code;
        int64_t offset;     /* of its instruction, in bytes */
        uint64_t evaluator; /* an address in the C frame that runs it; 0 if that is not known */
    } frames[MAX_SCRIPT_FRAMES];
    /* What the innermost frame has to work on, among it the function that it calls. Some are left
     * over from earlier. */
    size_t value_count;
    uint64_t values[MAX_SCRIPT_VALUES];
};

/* Reads only what changes as the thread runs. python_objects.h names it. */
void read_script_stack(const struct interpreter *interpreter, pid_t thread,
                       struct script_stack *stack);

#endif
