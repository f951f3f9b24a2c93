/* The paths through a kernel. A path that can only end in a trap is left out of them. */
#ifndef SIMULATOR_FLOW_H
#define SIMULATOR_FLOW_H

#include "simulator/program.h"

/* The ops that may come next within a function: a call leads to the op after it. */
struct successors {
    const uint32_t *targets;
    uint32_t target_count;
    uint32_t next; /* or NO_OP */
};

struct successors successors_of(const struct kernel_code *code, uint32_t at);

static inline uint32_t successor_count(const struct successors *successors)
{
    return successors->target_count + (successors->next != NO_OP);
}

static inline uint32_t successor_at(const struct successors *successors, uint32_t index)
{
    return index < successors->target_count ? successors->targets[index] : successors->next;
}

/* Fills in `is_doomed`, the traits and the two flags after them. False if there is no memory. */
bool analyse_effects(struct kernel_code *code);

/* Fills in `rejoins`, after analyse_effects. False if there is no memory. */
bool find_rejoins(struct kernel_code *code);

#endif
