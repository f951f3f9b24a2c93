#include "agent/guard/free.h"

#include "agent/guard/aliases.h"
#include "agent/guard/arena.h"
#include "agent/guard/managed.h"
#include "agent/guard/pinned.h"
#include "agent/guard/pools.h"
#include "agent/guard/release.h"
#include "agent/guard/reuse.h"
#include "agent/record/recorder.h"
#include "agent/registry/shared_record.h"
#include "agent/registry/streams.h"

/* The driver frees a buffer of its own in this one's place. So the call waits, and fails in a
 * capture or after a fault, just as it would have. */
static void free_substitute(struct driver_call *call, const struct guard_context *context)
{
    const struct driver *const driver = context->cuda.driver;
    CUdeviceptr substitute = 0;
    SCOPED_CONTEXT(&context->cuda);
    SCOPED_RELAXED_CAPTURE(driver);
    if (call->event.operation == OP_FREE && driver->memory_allocate(&substitute, 1) == CUDA_SUCCESS)
        replace_argument(call, ARGUMENT_POINTER, substitute);
    else
        answer_call(call, driver->context_wait());
}

static CUresult free_from_pool(const struct driver_call *call, struct buffer *buffer,
                               struct guard_context *context, CUstream stream)
{
    CUmemoryPool pool = buffer->pool;
    const size_t size = buffer->size;
    const CUresult status =
        free_on_stream(buffer, context, stream, site_of_call(record_in_use(), call));
    if (status == CUDA_SUCCESS)
        remove_from_pool(pool, size);
    return status;
}

/* False if the call is wrong, and so for the driver to refuse. */
static bool free_guarded(struct driver_call *call, struct guarded_call *state,
                         struct buffer *buffer)
{
    const bool is_ordered = call->event.has_stream;
    const bool is_closing = call->event.operation == OP_CLOSE_SHARED;
    struct guard_context *const context =
        is_ordered ? guard_context_of_stream(call->event.stream) : context_for_buffer(buffer);
    if (!context || is_closing != buffer->is_imported || buffer->block ||
        (is_ordered && is_capturing(record_in_use(), call->event.stream)))
        return false;
    if (!is_ordered && !buffer->pool) {
        state->freed = buffer;
        free_substitute(call, context);
        return true;
    }
    /* cudaFree does not wait for a stream-ordered buffer's work. */
    CUstream stream = is_ordered ? call->event.stream : context->stream;
    answer_call(call, buffer->pool ? free_from_pool(call, buffer, context, stream)
                                   : release_after(buffer, context, stream, WAIT_AND_UNMAP));
    return call->status == CUDA_SUCCESS;
}

/* Any other way to free managed memory is for the driver to judge. */
static bool is_plain_free(const struct event *event)
{
    return event->operation == OP_FREE && !event->has_stream;
}

/* The pattern can be checked only after the wait, so the memory has to outlast the call. */
void before_host_free(struct driver_call *call, struct guarded_call *state)
{
    struct host_buffer buffer;
    if (!copy_host_buffer_at(call->event.pointer, &buffer))
        return;
    const bool is_start = call->event.pointer == buffer.start;
    state->freed_on_host = is_start ? buffer.start : 0;
    if (!buffer.is_managed)
        redirect_to_substitute(call, &buffer);
    else if (is_start && is_plain_free(&call->event))
        free_substitute(call, buffer.owner);
    else if (is_start)
        replace_argument(call, ARGUMENT_POINTER, buffer.block);
}

void after_host_free(struct driver_call *call, struct guarded_call *state)
{
    struct host_buffer buffer;
    if (call->status != CUDA_SUCCESS || !take_host_buffer(state->freed_on_host, &buffer))
        return;
    if (!buffer.is_managed)
        free_pinned(&buffer);
    else if (is_plain_free(&call->event))
        call->status = free_managed(&buffer);
    else
        forget_managed(&buffer);
}

void before_free(struct driver_call *call, struct guarded_call *state)
{
    struct record *const record = record_in_use();
    if (!call->event.has_stream && is_segment_of_cache(record, call->event.pointer))
        state->drained_tick = next_tick(record);
    struct buffer *const buffer = hold_buffer(call->event.pointer);
    if (buffer && !free_guarded(call, state, buffer))
        set_state(buffer, BUFFER_LIVE);
    if (!buffer)
        before_host_free(call, state);
}

static void release_freed(struct driver_call *call, struct buffer *freed)
{
    struct guard_context *const context =
        call->status == CUDA_SUCCESS ? context_for_buffer(freed) : NULL;
    if (context)
        call->status = release_after(freed, context, context->stream, WAIT_AND_UNMAP);
    if (!context || call->status != CUDA_SUCCESS)
        set_state(freed, BUFFER_LIVE);
    else
        free_retired_aliases(context);
}

/* A cache that gives memory back does so for others to use it, so the guard gives back its own. */
void after_free(struct driver_call *call, struct guarded_call *state)
{
    const struct guard_context *const drained = state->freed ? state->freed->owner : NULL;
    if (state->freed)
        release_freed(call, state->freed);
    after_host_free(call, state);
    if (state->drained_tick && call->status == CUDA_SUCCESS)
        give_idle_memory_back(drained ? drained : current_guard_context(), state->drained_tick);
}

void after_unmapping(struct driver_call *call, struct guarded_call *state)
{
    (void)state;
    if (call->status == CUDA_SUCCESS && is_segment_of_cache(record_in_use(), call->event.pointer))
        give_idle_memory_back(NULL, 0);
}
