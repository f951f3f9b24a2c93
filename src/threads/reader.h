/* Reading one thread after another, and saving each one's C and Python frames as one stack. */
#ifndef THREADS_READER_H
#define THREADS_READER_H

#include "threads/sample.h"
#include "threads/script.h"
#include "threads/walk.h"

enum { MAX_THREAD_FRAMES = 8 * MAX_SAVED_FRAMES };

struct reader {
    struct target *target;
    struct walker *walker;
    struct interpreter interpreter;
    struct sample_index index;
    uint32_t saved_modules[MAX_MODULES];

    /* Of the thread in hand. */
    struct snapshot snapshot;
    struct script_stack script;
    struct native_stack native;
    size_t depth;
    struct saved_frame frames[MAX_THREAD_FRAMES];
};

/* Merges `native` and `script`, and gives the thread the result. */
void save_stack(struct reader *reader, struct sampled_thread *thread);

#endif
