/* A sample of threads seldom meets a small gap in a large input, so the gap is looked for first,
 * and then its reader. */
#ifndef AGENT_UNWRITTEN_GAPS_H
#define AGENT_UNWRITTEN_GAPS_H

#include "agent/accesses/device_bytes.h"
#include "agent/accesses/work.h"

/* Adds such a thread to the work's footprint, unless that has an unwritten read already. `launch`
 * has a view of that memory. Call it without the lock, before the work is shared. */
void add_reader_of_gap(struct work *work, const struct simulated_launch *launch,
                       struct device_bytes *memory, uint64_t steps);

#endif
