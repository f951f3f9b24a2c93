/* The calls that give order and touch no memory: events, flags, host functions and the host's
 * waits. Call each `end` only after a success. */
#ifndef AGENT_ACCESSES_STREAM_CALLS_H
#define AGENT_ACCESSES_STREAM_CALLS_H

#include "intercept/call.h"

void begin_stream_call(const struct driver_call *call);
void end_stream_call(const struct driver_call *call);

/* These take any other call too, and do nothing for it. */
struct host_wait {
    uint64_t records[2]; /* of its events */
};
struct host_wait begin_host_wait(const struct driver_call *call);
void end_host_wait(const struct driver_call *call, struct host_wait wait);

#endif
