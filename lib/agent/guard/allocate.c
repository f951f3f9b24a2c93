#include "agent/guard/allocate.h"

#include "agent/guard/alignment.h"
#include "agent/guard/arena.h"
#include "agent/guard/arrays.h"
#include "agent/guard/budget.h"
#include "agent/guard/idle.h"
#include "agent/guard/managed.h"
#include "agent/guard/pools.h"
#include "agent/guard/release.h"
#include "agent/guard/reuse.h"
#include "agent/guard/spares.h"
#include "agent/record/recorder.h"
#include "agent/registry/shared_record.h"
#include "agent/registry/streams.h"

/* 0 for a request that is for the driver to refuse. */
static size_t size_wanted(const struct driver_call *call, const struct guard_context *context,
                          size_t *pitch)
{
    const struct event *const event = &call->event;
    size_t size = event->size;
    if (event->operation == OP_ALLOCATE_ROWS) {
        const unsigned element = event->flags;
        *pitch = round_up(event->width, context->alignment);
        if (!event->second_result || (element != 4 && element != 8 && element != 16) ||
            __builtin_mul_overflow(*pitch, event->height, &size))
            return 0;
    }
    return event->result && size <= context->total_bytes ? size : 0;
}

static enum guarding choose_pool(const struct driver_call *call,
                                 const struct guard_context *context, CUmemoryPool *pool)
{
    if (call->event.has_pool)
        *pool = call->event.pool;
    else
        context->cuda.driver->device_pool(pool, context->device);
    if (is_capturing(record_in_use(), call->event.stream))
        return IN_CAPTURE;
    return device_of_pool(*pool) == context->device ? GUARDED : SPECIAL_POOL;
}

static struct buffer *buffer_for(const struct driver_call *call, struct buffer_request *request,
                                 enum guarding *reason)
{
    SCOPED_CONTEXT(&request->context->cuda);
    request->alignment = alignment_for(call, request->size, request->context->alignment);
    if (request->pool) {
        request->stream = call->event.stream;
        request->site = site_of_call(record_in_use(), call);
        return obtain_buffer(request, reason);
    }
    SCOPED_RELAXED_CAPTURE(request->context->cuda.driver);
    finish_releases();
    return new_buffer(request, reason);
}

static enum guarding allocate_guarded(struct driver_call *call)
{
    const bool is_ordered = call->event.operation == OP_ALLOCATE_FROM_POOL;
    /* Whether a capture allows it is for the driver to say. */
    if (!is_ordered && has_captures(record_in_use()))
        return IN_CAPTURE;
    struct guard_context *const context =
        is_ordered ? guard_context_of_stream(call->event.stream) : current_guard_context();
    size_t pitch = 0;
    struct buffer_request request = {.context = context,
                                     .size = context ? size_wanted(call, context, &pitch) : 0};
    enum guarding reason = !request.size ? REFUSED
                           : is_ordered  ? choose_pool(call, context, &request.pool)
                           : is_wasteful_segment(context, request.size) ? NEEDLESS
                                                                        : GUARDED;
    struct buffer *const buffer = reason == GUARDED ? buffer_for(call, &request, &reason) : NULL;
    if (!buffer)
        return reason;
    if (request.pool)
        add_to_pool(buffer);
    *(CUdeviceptr *)call->event.result = buffer->start;
    if (pitch)
        *(size_t *)call->event.second_result = pitch;
    set_state(buffer, BUFFER_LIVE);
    answer_call(call, CUDA_SUCCESS);
    return GUARDED;
}

void before_allocation(struct driver_call *call, struct guarded_call *state)
{
    const enum operation operation = call->event.operation;
    if (operation == OP_ALLOCATE_MANAGED)
        state->guarding = allocate_managed(call);
    else if (operation == OP_CREATE_PAGES)
        state->guarding = is_segment_of_moved_arrays() ? NEEDLESS : OWN_MAPPING;
    else
        state->guarding = allocate_guarded(call);
}

static size_t size_given(const struct event *event)
{
    return event->operation == OP_ALLOCATE_ROWS
               ? *(const size_t *)event->second_result * event->height
               : event->size;
}

/* The program would have had this memory, so it is worth a wait for the work that still uses it. */
static bool reclaim_memory(void)
{
    struct record *const record = record_in_use();
    const struct guard_context *const context = current_guard_context();
    const uint64_t tick = next_tick(record);
    const bool is_drained = context && idle_bytes_on(context->device) && !has_captures(record) &&
                            context->cuda.driver->context_wait() == CUDA_SUCCESS;
    return give_idle_memory_back(is_drained ? context : NULL, tick);
}

void after_allocation(struct driver_call *call, struct guarded_call *state)
{
    if (call->status == CUDA_ERROR_OUT_OF_MEMORY && reclaim_memory()) {
        before_allocation(call, state);
        call->status = call->is_answered ? call->status : call_driver(call);
    }
    if (call->status == CUDA_SUCCESS && size_given(&call->event))
        count_allocation(state->guarding, size_given(&call->event));
    const struct guard_context *const context =
        call->status == CUDA_ERROR_OUT_OF_MEMORY ? current_guard_context() : NULL;
    if (context)
        warn_of_waste(waste_on(context->device), call->event.size);
}

void before_memory_query(struct driver_call *call, struct guarded_call *state)
{
    (void)call;
    (void)state;
    finish_releases();
    drop_spares();
}

/* An allocation can have the idle memory too. */
void after_memory_query(struct driver_call *call, struct guarded_call *state)
{
    (void)state;
    const struct guard_context *const context =
        call->status == CUDA_SUCCESS && call->event.result && count_idle() ? current_guard_context()
                                                                           : NULL;
    if (context)
        *(size_t *)call->event.result += idle_bytes_on(context->device);
}
