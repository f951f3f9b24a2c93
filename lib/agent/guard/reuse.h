/* The buffers that a program makes and frees all the time: stream-ordered ones, and a framework's
 * arrays. Most are reused on their stream, as they are unguarded; sampled ones are unmapped. */
#ifndef AGENT_GUARD_REUSE_H
#define AGENT_GUARD_REUSE_H

#include "agent/guard/pages.h"

/* As new_buffer. The request's context must be current. */
struct buffer *obtain_buffer(const struct buffer_request *request, enum guarding *reason);

/* These take over a held buffer. The first leaves it to the caller if it fails. */
CUresult free_on_stream(struct buffer *buffer, struct guard_context *context, CUstream stream,
                        uint32_t site);
void free_array(struct buffer *buffer, uint32_t site);

/* Gives the driver back what the GPU is known to have done with. That includes the buffers that
 * were freed before `drained_tick` in `drained`, which may be NULL. False if there was nothing. */
bool give_idle_memory_back(const struct guard_context *drained, uint64_t drained_tick);

void drop_idle_of_ended_contexts(void);

#endif
