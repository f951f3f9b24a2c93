/* Taking a launch, a copy or a memset through the checks. Call these without the lock. */
#ifndef AGENT_ACCESSES_QUEUEING_H
#define AGENT_ACCESSES_QUEUEING_H

#include "agent/accesses/timeline.h"
#include "agent/accesses/work.h"
#include "intercept/call.h"

/* Work between the start and the end of its call. */
struct pending_work {
    struct work *work; /* NULL if it is not followed */
    struct host_plan *watches;
    struct suspicion *suspicion;
    bool is_waited_for; /* the host knows, or may learn unseen, that it has finished */
    bool waits_for_all; /* as a blocking copy between two GPUs does */
};

void begin_launch(const struct driver_call *call, struct pending_work *pending);
void end_launch(const struct driver_call *call, struct pending_work *pending);

void begin_copy(const struct driver_call *call, struct pending_work *pending);
void end_copy(const struct driver_call *call, struct pending_work *pending);

/* It takes the reference. */
void queue_buffer_work(struct work *work, const struct driver_call *call);

/* The steps for a graph's node. The second needs the lock. */
void prepare_work(struct pending_work *pending);
void enter_work(struct work *work, struct clock *clock, struct stamp stamp);
void finish_work(struct pending_work *pending, CUstream stream, bool is_queued);

#endif
