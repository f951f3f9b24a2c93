/* Where the threads of another process are. docs/threads.md says what that does to the process. */
#ifndef THREADS_THREADS_H
#define THREADS_THREADS_H

#include <jansson.h>
#include <stdbool.h>
#include <sys/types.h>

/* Stacks with no names yet. It is small, and outlasts the process. */
struct thread_sample;

/* A precaution is for a process that may be healthy: it does without a stack sooner than risk a
 * stop that could show. Returns NULL if the process is gone, or with no memory; a refusal gives a
 * sample with a problem. No wait status is taken, but the caller may get a SIGCHLD that has none.
 * It takes two seconds at most. */
struct thread_sample *sample_threads(pid_t pid, bool is_precaution);

/* The `threads` object of docs/job-logs.md. This reads debug information. */
json_t *describe_threads(const struct thread_sample *sample);

void free_thread_sample(struct thread_sample *sample);

#endif
