/* A communicator's operations in the record. NCCL lets only one thread at a time add to them. */
#ifndef AGENT_COLLECTIVES_OPERATIONS_H
#define AGENT_COLLECTIVES_OPERATIONS_H

#include "protocol/record.h"

/* Gives it its number. It is noted before the call, which may never return. */
struct collective *add_collective(struct group *group, const struct collective *wanted);

/* NCCL has turned it down, so the next takes its number. */
void refuse_collective(struct group *group, struct collective *collective);

/* Moves those that are at the stage `from` on, up to the place `end` in the ring. One that is to be
 * queued is tied to its stream's progress, which costs the GPU nothing. */
void advance_collectives(struct record *record, struct group *group, uint64_t end,
                         enum collective_stage from, enum collective_stage to);

/* An abort ends NCCL's kernels, which their streams then take for finished. */
void abandon_collectives(const struct record *record, struct group *group);

#endif
