/* A framework's arrays. Its cache allocates each one's block as usual, and so keeps its statistics,
 * its limits and its pools. The program is given a guarded buffer in place of that block. */
#ifndef AGENT_GUARD_ARRAYS_H
#define AGENT_GUARD_ARRAYS_H

#include "agent/guard/contexts.h"

void guard_arrays(void);

/* Is this thread allocating for a cache whose arrays are moved? */
bool is_segment_of_moved_arrays(void);

/* Is it such an allocation, and would guarding it take slack? */
bool is_wasteful_segment(const struct guard_context *context, size_t size);

#endif
