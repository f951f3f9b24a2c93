/* Taking a launch through the checks. Call these without the lock. */
#ifndef AGENT_ACCESSES_LAUNCHES_H
#define AGENT_ACCESSES_LAUNCHES_H

#include "agent/accesses/queueing.h"

/* `kernel` is the record's. */
struct work *new_launch_work(const struct launch_request *request, uint32_t kernel);

void begin_launch(const struct driver_call *call, struct pending_work *pending);
void end_launch(const struct driver_call *call, struct pending_work *pending);

#endif
