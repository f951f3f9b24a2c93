/* What the guard keeps in each of the program's contexts. */
#ifndef AGENT_GUARD_CONTEXTS_H
#define AGENT_GUARD_CONTEXTS_H

#include "cuda/context.h"

#include <stdatomic.h>
#include <stdint.h>

enum { MAX_GUARDED_DEVICES = 64, DAMAGE_FLAG_COUNT = 1024 };

/* It is never freed, since buffers and other threads may still point at it. */
struct guard_context {
    struct context cuda;
    uint8_t number; /* these two are the registry's */
    unsigned life;
    int device;
    size_t granule; /* of a mapping */
    size_t alignment;
    size_t total_bytes;
    size_t first_free_bytes;           /* as the guard met it */
    bool has_exclusive_managed_memory; /* which the CPU must not touch while any kernel runs */
    CUmemAllocationProp kind;
    CUstream stream;
    CUdeviceptr one_byte; /* a buffer from the driver's own allocator */
    _Atomic CUfunction inspector;
    atomic_bool has_tried_inspector;
    volatile uint32_t *damage_flags; /* which the inspector sets */
    CUdeviceptr damage_flags_on_gpu;
    _Atomic double wait_limit_ms;
    atomic_bool has_timed_out; /* so its stream may still touch a buffer that has been freed */
};

/* Pages that can do all that cudaMalloc's memory can on that GPU. */
CUmemAllocationProp describe_pages(const struct driver *driver, int device);

/* NULL if the context is gone, or its GPU cannot map memory. */
struct guard_context *guard_context_of(CUcontext handle);
struct guard_context *current_guard_context(void);
struct guard_context *guard_context_of_stream(CUstream stream);

/* The driver packs its buffers at multiples of 256 bytes or more. */
static inline CUdeviceptr address_in_no_buffer(const struct guard_context *context)
{
    return context->one_byte + 128;
}

/* Has it been destroyed or reset? */
bool has_ended(const struct guard_context *context);

/* Waits a while for a stream, or else an event. Running out of time shortens the next wait. */
CUresult await_briefly(struct guard_context *context, CUstream stream, CUevent event);

/* Is its stream still behind such work? More would only pile up there. */
bool is_stream_blocked(const struct guard_context *context);

#endif
