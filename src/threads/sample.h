/* What a sample holds, and putting it there. */
#ifndef THREADS_SAMPLE_H
#define THREADS_SAMPLE_H

#include "protocol/saved_stack.h"
#include "threads/task.h"
#include "threads/threads.h"
#include "util/text.h"

enum { MAX_SAMPLE_BYTES = STORE_SIZE / 2 };

struct sampled_thread {
    pid_t id;
    char name[TASK_NAME_SIZE];
    char state;    /* as ps shows it */
    bool is_whole; /* its frames go back to its start */
    uint32_t depth;
    uint32_t frames;      /* equal stacks have equal offsets */
    uint32_t kernel_wait; /* a text, for one with no frames */
};

struct thread_sample {
    pid_t pid;
    long long time_us;
    char problem[256];
    size_t thread_count;
    struct sampled_thread *threads; /* by their age, so the main one is first */
    size_t size;
    char *bytes; /* the start of a store */
};

/* Keeps the first problem. */
PRINTF_LIKE(2) void note_problem(struct thread_sample *sample, const char *format, ...);

/* Knows what a sample holds, so that nothing is kept twice. Zero-initialise it. */
struct sample_index {
    struct thread_sample *sample;
    size_t capacity;
    uint32_t offsets[1 << 14];
};

/* These return an offset in the sample's bytes; 0 if there is no room. */
uint32_t keep_bytes(struct sample_index *index, const void *bytes, size_t size);
uint32_t keep_text(struct sample_index *index, const char *text);

#endif
