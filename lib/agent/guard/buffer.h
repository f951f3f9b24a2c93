/* A guarded buffer. */
#ifndef AGENT_GUARD_BUFFER_H
#define AGENT_GUARD_BUFFER_H

#include "agent/guard/contexts.h"

#include <sys/queue.h>

/* A held buffer is its holder's to change: it is being made, freed or reused. An idle one is freed,
 * and stays mapped for the next allocation of its size. */
enum buffer_state { BUFFER_HELD, BUFFER_LIVE, BUFFER_IDLE };

struct buffer {
    CUdeviceptr start;
    size_t size;
    CUdeviceptr mapping;
    size_t mapped;
    CUmemGenericAllocationHandle pages; /* 0 for one that the driver allocated as usual */
    struct guard_context *owner;
    int device;
    uint32_t serial;
    CUmemoryPool pool; /* that it stands in for; NULL unless it is stream-ordered */
    CUdeviceptr block; /* of a framework's cache that it stands in for, or 0 */
    size_t waste;      /* what it counts against the budget */
    uint64_t peers;    /* the other GPUs that have access */
    enum buffer_state state;
    bool has_pattern;
    bool is_shared;   /* another process may have it mapped */
    bool is_imported; /* from another process */

    /* For a buffer that may be reused. */
    CUstream stream; /* an array's own, or that of a stream-ordered free */
    uint16_t queue;  /* of that stream */
    bool is_sampled;
    bool has_other_streams; /* that the framework was told of */
    uint32_t users;         /* allocations that have had it since its pattern was written */
    uint64_t first_moment;  /* of the first of them */
    uint64_t filled_tick;   /* at which the pattern was queued on that stream, or 0 */
    uint64_t freed_tick;
    uint64_t idle_since; /* counted in requests */
    TAILQ_ENTRY(buffer) by_shape, by_age;
};

static inline CUdeviceptr end_of(const struct buffer *buffer)
{
    return buffer->start + buffer->size;
}

static inline bool holds(const struct buffer *buffer, CUdeviceptr address)
{
    return address - buffer->start < buffer->size;
}

/* A stream-ordered buffer outlives its context. NULL if there is none to use. */
static inline struct guard_context *context_for_buffer(const struct buffer *buffer)
{
    return has_ended(buffer->owner) ? current_guard_context() : buffer->owner;
}

/* `front` is the slack before it. */
static inline bool has_layout(const struct buffer *buffer, size_t size, size_t front)
{
    return buffer->size == size && buffer->start - buffer->mapping == front;
}

static inline bool is_reusable(const struct buffer *buffer)
{
    return buffer->pool || buffer->block;
}

static inline size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

#endif
