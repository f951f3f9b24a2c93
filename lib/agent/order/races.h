/* Races between pieces of work on the GPU. */
#ifndef AGENT_ORDER_RACES_H
#define AGENT_ORDER_RACES_H

#include "agent/accesses/buffers.h"

/* With the lock: compares new work with what its buffers were given before. The clock is its own,
 * and gets the order that a race lacks, so that one missing wait makes one report. */
void look_for_races(struct work *work, const struct buffer_list *buffers, struct clock *clock);

/* With the lock: may a gate have been holding that work back until now? */
bool is_held_back(const struct work *work);

/* With the lock: keeps it for the next, unless the same two lines have had a report. */
void keep_race(const struct race *race);

void report_kept_races(void);

#endif
