#include "agent/guard/arrays.h"

#include "agent/guard/arena.h"
#include "agent/guard/budget.h"
#include "agent/guard/options.h"
#include "agent/guard/reuse.h"
#include "agent/guard/sharing.h"
#include "agent/record/recorder.h"
#include "agent/registry/contexts.h"
#include "agent/registry/driver_use.h"
#include "agent/registry/shared_record.h"
#include "agent/registry/streams.h"
#include "frameworks/array_guard.h"

#include <errno.h>

enum { SHARE_OF_BUDGET_FOR_WHOLE_SEGMENTS = 8 };

/* A thread that has only used the cache has no context yet. */
static struct guard_context *context_on(const struct record *record, int device)
{
    struct guard_context *const current = current_guard_context();
    if (current && current->device == device)
        return current;
    for (uint8_t i = 1; i < context_limit(); i++)
        if (record->contexts[i].is_primary && record->contexts[i].device == device &&
            context_handle(i))
            return guard_context_of(context_handle(i));
    return NULL;
}

/* An array that fills a guarded segment has both ends guarded where it is. Moving it only adds the
 * check for a use after free, which is not worth much of the budget. */
static bool is_best_left_in_segment(const struct array_request *request,
                                    const struct guard_context *context)
{
    struct buffer segment;
    return request->size % context->granule == 0 &&
           waste_on(context->device) + request->size >
               budget_of(context) / SHARE_OF_BUDGET_FOR_WHOLE_SEGMENTS &&
           copy_buffer_at(request->block, &segment) && segment.start == request->block &&
           segment.size == request->size;
}

static enum guarding find_buffer(const struct array_request *request, uint64_t *start)
{
    struct record *const record = record_in_use();
    if (has_captures(record))
        return IN_CAPTURE;
    struct guard_context *const context = context_on(record, request->device);
    if (!context)
        return REFUSED;
    if (is_best_left_in_segment(request, context))
        return GUARDED;
    SCOPED_CONTEXT(&context->cuda);
    const struct buffer_request wanted = {
        .context = context,
        .size = request->size,
        .alignment = guard_options.is_exact && request->size % 2 == 0 ? 1 : context->alignment,
        .block = request->block,
        .stream = request->stream ? request->stream : CU_STREAM_LEGACY,
        .site = site_of_latest_array()};
    enum guarding reason = REFUSED;
    struct buffer *const buffer =
        queue_of(record, wanted.stream) ? obtain_buffer(&wanted, &reason) : NULL;
    if (!buffer)
        return reason;
    *start = buffer->start;
    set_state(buffer, BUFFER_LIVE);
    note_moved_array(record, request->framework, *start, request->size, context->number);
    return GUARDED;
}

static uint64_t move(const struct array_request *request)
{
    uint64_t start = 0;
    if (!record_in_use() || !may_call_driver())
        return 0;
    const int saved_errno = errno;
    SCOPED_LISTENING;
    count_allocation(find_buffer(request, &start), request->size);
    errno = saved_errno;
    return start;
}

static void leave_in_cache(uint64_t size)
{
    count_allocation(LEFT_IN_CACHE, size);
}

static struct moved_array find(uint64_t start)
{
    struct buffer buffer;
    return copy_buffer_at(start, &buffer) && buffer.start == start
               ? (struct moved_array){buffer.block, buffer.size}
               : (struct moved_array){0};
}

static void release(uint64_t start)
{
    struct record *const record = record_in_use();
    if (!record || !may_call_driver())
        return;
    const int saved_errno = errno;
    SCOPED_LISTENING;
    struct buffer *const buffer = hold_buffer(start);
    note_end_of_moved_array(record, start);
    if (buffer)
        free_array(buffer, site_of_latest_array());
    errno = saved_errno;
}

static void mark_other_streams(struct buffer *buffer)
{
    buffer->has_other_streams = true;
}

static void note_other_stream(uint64_t start)
{
    change_buffer(start, mark_other_streams);
}

static bool share(uint64_t start, void *handle)
{
    SCOPED_LISTENING;
    return export_buffer(start, handle);
}

void guard_arrays(void)
{
    static const struct array_guard own = {.move = move,
                                           .leave_in_cache = leave_in_cache,
                                           .find = find,
                                           .release = release,
                                           .note_other_stream = note_other_stream,
                                           .share = share};
    array_guard = &own;
}

bool is_segment_of_moved_arrays(void)
{
    return is_allocating_movable_array;
}

bool is_wasteful_segment(const struct guard_context *context, size_t size)
{
    return is_segment_of_moved_arrays() && size % context->granule != 0;
}
