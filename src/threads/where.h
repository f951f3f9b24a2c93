/* What a thread's frames say that it is doing. */
#ifndef THREADS_WHERE_H
#define THREADS_WHERE_H

#include "backtrace.h"
#include "util/text.h"

/* Adds a phrase such as "time.sleep at train.py:31". Returns the frame of the function that it
 * names; NULL for an empty stack. */
const struct named_frame *add_where(struct text *text, const struct named_stack *stack);

#endif
