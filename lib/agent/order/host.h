/* Races between work on the GPU and the host, in pinned and managed memory. Call these without the
 * lock. */
#ifndef AGENT_ORDER_HOST_H
#define AGENT_ORDER_HOST_H

#include "agent/accesses/work.h"

/* Call it once, before anything is hooked. */
void prepare_host_races(void);

/* For work on such memory that may outlast its call: before the call, and after it. */
struct host_plan;
struct host_plan *plan_host_watches(struct work *work);
void start_host_watches(struct host_plan *plan, CUstream stream, bool is_queued);

/* Once the host's clock has advanced, by a wait or by a query. */
void end_finished_watches(bool has_blocked);

void end_watches_in(uint64_t start, uint64_t size);

/* Has the host been seen to poll for a copy or a kernel's write? */
bool does_host_poll(void);

#endif
