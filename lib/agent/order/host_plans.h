/* Choosing which work's pinned and managed memory is watched, and how much of it. Call these
 * without the lock. */
#ifndef AGENT_ORDER_HOST_PLANS_H
#define AGENT_ORDER_HOST_PLANS_H

#include "agent/accesses/work.h"

/* For work on such memory that may outlast its call: before the call, and after it. */
struct host_plan;
struct host_plan *plan_host_watches(struct work *work);
void start_host_watches(struct host_plan *plan, CUstream stream, bool is_queued);

#endif
