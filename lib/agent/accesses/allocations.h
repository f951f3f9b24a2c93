/* Keeping the table of buffers up to date, and giving fresh ones their pattern. */
#ifndef AGENT_ACCESSES_ALLOCATIONS_H
#define AGENT_ACCESSES_ALLOCATIONS_H

#include "intercept/call.h"

/* Call it once, before any cache is followed. */
void track_arrays(void);

void track_allocation(const struct driver_call *call);

/* Before the call, since another thread may be given the address as soon as it is free. */
void track_free(const struct driver_call *call);

#endif
