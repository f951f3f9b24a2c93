/* A thread's local memory. Only the top of its stack is kept, and the rest reads as unknown. */
#ifndef SIMULATOR_STACK_H
#define SIMULATOR_STACK_H

#include "simulator/thread.h"

/* Of 1, 2 or 4 aligned bytes, in the low bits of the cell. */
struct cell read_stack(const struct thread *thread, uint32_t address, uint32_t size);
void write_stack(struct thread *thread, uint32_t address, uint32_t size, struct cell cell);

void forget_stack_range(struct thread *thread, uint32_t start, uint32_t size);
void forget_stack(struct thread *thread);

/* The flags of an unknown value from local or shared memory. */
static inline unsigned nearby_flags(const struct thread *thread)
{
    return thread->has_stored_polled ? POLLED : 0;
}

#endif
