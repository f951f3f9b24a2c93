/* Managed buffers. Each lies in a larger block of the driver's. A sample of them get whole pages
 * with none of the others beside them, so that an overrun or a use after free faults. The rest have
 * only a little slack at each end, since a program may have very many. */
#ifndef AGENT_GUARD_MANAGED_H
#define AGENT_GUARD_MANAGED_H

#include "agent/guard/handler.h"

/* Answers the call, if it returns GUARDED. */
enum guarding allocate_managed(struct driver_call *call);

/* For prefetches, advice, range queries, attachments and discards. */
guard_handler before_use_of_managed;

/* The driver would let a range use the slack. For one that starts in a managed buffer and is too
 * long, this gives a pointer from which it overruns the block by as much; else 0. */
CUdeviceptr pointer_for_overrun(CUdeviceptr pointer, uint64_t size);

/* These end a buffer that has been taken: after the wait of its free, or after its block. */
CUresult free_managed(const struct host_buffer *buffer);
void forget_managed(const struct host_buffer *buffer);

#endif
