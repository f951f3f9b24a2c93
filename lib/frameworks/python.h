/* The calling thread's Python frames, read without the GIL: while a thread is inside C code,
 * nothing else changes or frees them. It knows CPython 3.10 to 3.15. */
#ifndef FRAMEWORKS_PYTHON_H
#define FRAMEWORKS_PYTHON_H

#include "util/text.h"

#include <stdint.h>

enum { MAX_PYTHON_FRAMES = 128 };

struct python_stack {
    size_t depth;
    bool is_cut;
    uint64_t fingerprint;
    struct python_frame {
        const char *code;
        int offset; /* of its instruction, in bytes */
    } frames[MAX_PYTHON_FRAMES];
};

/* Looks for the interpreter, with dlsym. Call it before there are other threads. */
void python_find(void);

/* An address in the interpreter's module. */
const void *python_address(void);

/* The thread's innermost frame, or NULL. */
const void *python_position(void);

/* Takes the frames that have begun since `python_position` gave `position`. False if there are
 * none. */
bool python_capture_since(struct python_stack *stack, const void *position);

static inline bool python_capture(struct python_stack *stack)
{
    return python_capture_since(stack, NULL);
}

/* Returns the line. The frame must still be running. */
int python_describe(const struct python_frame *frame, struct text *file, struct text *function);

#endif
