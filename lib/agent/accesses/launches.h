/* Taking a launch through the checks. Call these without the lock. */
#ifndef AGENT_ACCESSES_LAUNCHES_H
#define AGENT_ACCESSES_LAUNCHES_H

#include "agent/accesses/buffers.h"
#include "agent/accesses/queueing.h"

/* `kernel` is the record's. */
struct work *new_launch_work(const struct launch_request *request, uint32_t kernel);

void begin_launch(const struct driver_call *call, struct pending_work *pending);
void end_launch(const struct driver_call *call, struct pending_work *pending);

/* Those that a graph's nodes so far were given. Zero-initialise it. */
struct earlier_buffers {
    bool is_full;
    size_t count;
    struct table_key each[MAX_BUFFERS_OF_WORK];
};

/* For each node in turn, before its graph is launched: looks for unwritten reads of other buffers.
 */
void simulate_node(struct pending_work *pending, CUstream stream, struct earlier_buffers *earlier);

#endif
