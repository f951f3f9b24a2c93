/* Making guarded buffers: their memory, and who may use it. */
#ifndef AGENT_GUARD_PAGES_H
#define AGENT_GUARD_PAGES_H

#include "agent/guard/alignment.h"
#include "agent/guard/buffer.h"
#include "agent/guard/unguarded.h"

struct buffer_request {
    struct guard_context *context;
    size_t size;
    size_t alignment;
    CUmemoryPool pool; /* these two are as in the buffer */
    CUdeviceptr block;
    CUstream stream; /* these two only for one that may be reused */
    uint32_t site;
};

static inline size_t front_for(const struct buffer_request *request)
{
    return front_in(round_up(request->size, request->context->granule), request->size,
                    request->alignment);
}

/* An array's block stays in its cache, so all of its buffer is waste. */
static inline size_t waste_when_live(const struct buffer *buffer)
{
    return buffer->block ? buffer->mapped : buffer->mapped - buffer->size;
}

/* These two return a held buffer, or NULL. The first then sets `reason`. */
struct buffer *new_buffer(const struct buffer_request *request, enum guarding *reason);
struct buffer *import_buffer(struct guard_context *context, const struct buffer *original,
                             int descriptor);

/* Lets the GPU `reader` use the buffers of `owner`, now and in future. */
void grant_peer_access(int owner, int reader);

/* For a held buffer that is to be used again. */
bool grant_new_peers(struct buffer *buffer);

#endif
