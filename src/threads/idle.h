#ifndef THREADS_IDLE_H
#define THREADS_IDLE_H

#include "backtrace.h"

/* Is it a library's thread with nothing to do for the program? Not to be asked of the main one. */
bool is_idle(const struct named_stack *stack, bool is_running);

#endif
