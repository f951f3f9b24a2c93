/* Taking a copy or a memset through the checks. Call these without the lock. */
#ifndef AGENT_ACCESSES_COPIES_H
#define AGENT_ACCESSES_COPIES_H

#include "agent/accesses/queueing.h"

void begin_copy(const struct driver_call *call, struct pending_work *pending);
void end_copy(const struct driver_call *call, struct pending_work *pending);

/* For any node of a graph that is about to be launched. */
void prepare_node_work(struct pending_work *pending);

#endif
