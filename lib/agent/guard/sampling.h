/* Unmapping a freed buffer is what makes a later use fault, and takes a hundred times as long as
 * reusing it. A bug shows in the first passes through its lines, so those are the ones to pay. */
#ifndef AGENT_GUARD_SAMPLING_H
#define AGENT_GUARD_SAMPLING_H

#include <stdbool.h>
#include <stdint.h>

/* Counts an allocation or a free at that site. Is its buffer to be unmapped? */
bool should_sample(uint32_t site);

/* Sampling pauses while it has taken too much of the process's time. */
void charge_sampling(double ms);

#endif
