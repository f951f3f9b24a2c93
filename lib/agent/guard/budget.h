/* The memory that the guard takes beyond what the program would. */
#ifndef AGENT_GUARD_BUDGET_H
#define AGENT_GUARD_BUDGET_H

#include "agent/guard/buffer.h"

size_t budget_of(const struct guard_context *context);
size_t waste_on(int device);

/* Sets how much of a held buffer counts against the budget. */
void count_waste(struct buffer *buffer, size_t bytes);

/* For managed buffers. It is negative when one ends. */
void add_waste(int device, ptrdiff_t bytes);

#endif
