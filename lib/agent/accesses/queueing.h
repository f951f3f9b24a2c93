/* The steps that every piece of work takes through the checks, in their order. */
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

/* What the buffers of a piece of work call for. */
struct work_needs {
    bool is_visible_to_host;
    bool has_pattern;
    bool has_derived_bytes;
    uint32_t untouched; /* a bit for each buffer that nothing has been given yet */
};

struct work_needs find_needs(struct work *work);
void plan_watches(struct pending_work *pending, struct work_needs needs);

/* These compare it with earlier work. Only the first two need the lock. */
void enter_work(struct work *work, struct clock *clock, struct stamp stamp);
void enter_stream_work(struct work *work, struct stream_state *stream);
void queue_on_stream(struct work *work, CUstream handle);

/* These take the reference. */
void finish_work(struct pending_work *pending, CUstream stream, bool is_queued);
void queue_buffer_work(struct work *work, const struct driver_call *call);
void lock_and_release_work(struct work *work);

#endif
