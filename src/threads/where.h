/* What a thread's frames say that it is doing. */
#ifndef THREADS_WHERE_H
#define THREADS_WHERE_H

#include "backtrace.h"
#include "util/text.h"

bool has_users_frame(const struct named_stack *stack);

/* Is it a library's thread with nothing to do? Not to be asked of the main thread. */
bool is_idle(const struct named_stack *stack, bool is_running);

/* Adds a phrase such as "time.sleep at train.py:31". Returns the frame of the function that it
 * names, or NULL. */
const struct named_frame *add_where(struct text *text, const struct named_stack *stack);

#endif
