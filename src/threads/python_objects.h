/* Names and lines, from the objects of another process's Python. */
#ifndef THREADS_PYTHON_OBJECTS_H
#define THREADS_PYTHON_OBJECTS_H

#include "threads/script.h"

enum { PYTHON_NAME_SIZE = 256 };

struct script_place {
    char file[1024];
    char function[PYTHON_NAME_SIZE];
    int line; /* 0 if it has none */
};

/* False for a frame of the interpreter's own making, or one that is not what it should be. */
bool name_script_frame(const struct interpreter *interpreter, const struct script_frame *frame,
                       struct script_place *place);

struct builtin {
    uint64_t code;               /* its C function */
    char name[PYTHON_NAME_SIZE]; /* "time.sleep", "lock.acquire" */
};

/* False unless the value is a function or method that is written in C. */
bool name_builtin(const struct interpreter *interpreter, uint64_t value, struct builtin *builtin);

#endif
