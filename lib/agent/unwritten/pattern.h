/* What fresh memory is filled with. Call these without the lock. */
#ifndef AGENT_UNWRITTEN_PATTERN_H
#define AGENT_UNWRITTEN_PATTERN_H

#include "cuda/types.h"

#include <stdbool.h>

/* NaN as a float, a double, a half or a bfloat16, and over two billion as an index. */
enum { FRESH_WORD = 0x7ff77ff5 };

/* That word, the NaNs that a GPU makes of it, and counts that began at it. */
static inline bool looks_unwritten(uint32_t word)
{
    return word >> 20U == (unsigned)FRESH_WORD >> 20U;
}

/* For a tracked buffer. The first queues the pattern; the second waits until it is there. */
void fill_in_stream_order(uint64_t start, uint64_t size, CUstream stream);
void fill_fresh_memory(uint64_t start, uint64_t size);

#endif
