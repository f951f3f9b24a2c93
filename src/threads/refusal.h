#ifndef THREADS_REFUSAL_H
#define THREADS_REFUSAL_H

#include "threads/sample.h"

/* Makes it the sample's problem that a thread could not be stopped or read, and why. */
void note_refusal(struct thread_sample *sample, struct task task, int error);

#endif
