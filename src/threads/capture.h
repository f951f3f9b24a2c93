/* Deciding how to read each thread: with no stop, with one, or not at all. */
#ifndef THREADS_CAPTURE_H
#define THREADS_CAPTURE_H

#include "threads/sample.h"

/* Fills in the stacks of the sample's threads, or its problem. It starts on none after
 * `deadline_ms`, by monotonic_ms. A thread that has ended is given the state 'X'. */
void capture_stacks(struct thread_sample *sample, bool is_precaution, double deadline_ms);

#endif
