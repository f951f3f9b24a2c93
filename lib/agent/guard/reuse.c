#include "agent/guard/reuse.h"

#include "agent/guard/budget.h"
#include "agent/guard/idle.h"
#include "agent/guard/pattern.h"
#include "agent/guard/release.h"
#include "agent/guard/sampling.h"
#include "agent/guard/spares.h"
#include "agent/record/recorder.h"
#include "agent/registry/shared_record.h"
#include "agent/registry/streams.h"
#include "os/clock.h"

enum { USERS_FOR_EACH_INSPECTION = 64, RETIRED_AT_ONCE = 2, STALE_AGE = 4096 };
static const size_t least_idle_bytes = 256 << 20;

/* Of buffers that may be reused. The peak bounds what is kept idle. */
static atomic_size_t live_bytes[MAX_GUARDED_DEVICES], peak_bytes[MAX_GUARDED_DEVICES];

static uint64_t tick_finished_by_others(uint16_t queue)
{
    return first_unwaited_tick(record_in_use(), queue);
}

/* A framework's free only allows reuse by its own stream. A program may let that stream wait for
 * the others afterwards, so until then they may be using the array. */
static bool may_be_used_elsewhere(const struct buffer *buffer)
{
    return buffer->block && buffer->freed_tick >= tick_finished_by_others(buffer->queue);
}

/* An array's stream may have been destroyed, be capturing, or be another thread's. */
static bool can_use_stream_of_array(const struct buffer *array)
{
    struct record *const record = record_in_use();
    return !has_captures(record) && !has_ended(array->owner) &&
           (is_default_stream(array->stream) ||
            stream_as_made(record, array->stream).kind != NO_OBJECT) &&
           queue_of(record, array->stream) == array->queue;
}

/* Takes over a held buffer that was idle, unless it returns false. `callers` is the queue of a
 * stream that the program is using in this call, or 0. */
static bool retire(struct buffer *buffer, uint16_t callers, CUstream stream, enum release_way way)
{
    struct guard_context *const context = buffer->owner;
    if (has_ended(context) || may_be_used_elsewhere(buffer))
        return false;
    SCOPED_CONTEXT(&context->cuda);
    if (is_waited_for(record_in_use(), buffer->queue, buffer->freed_tick))
        stream = context->stream;
    else if (buffer->block && can_use_stream_of_array(buffer))
        stream = buffer->stream;
    else if (buffer->queue != callers)
        return false;
    return release_after(buffer, context, stream, way) == CUDA_SUCCESS;
}

static void retire_oldest(uint64_t least_age, uint16_t callers, CUstream stream)
{
    for (int i = 0; i < RETIRED_AT_ONCE; i++) {
        struct buffer *const oldest = take_oldest_idle(least_age);
        if (oldest && !retire(oldest, callers, stream, KEEP_MAPPED))
            add_idle(oldest);
    }
}

static struct buffer *make_buffer(const struct buffer_request *request, uint16_t queue,
                                  enum guarding *reason)
{
    SCOPED_RELAXED_CAPTURE(request->context->cuda.driver);
    finish_releases();
    struct buffer *const buffer = new_buffer(request, reason);
    /* Where sizes keep changing, this makes spares for the next ones. */
    const bool is_over_budget = !buffer && *reason == OVER_BUDGET;
    retire_oldest(STALE_AGE + (is_over_budget ? 0 : 2 * longest_age_at_reuse()), queue,
                  request->stream);
    return buffer;
}

/* A sampled buffer is a new one, so that damage to its pattern can only be its own. But while other
 * streams are busy, that could hide a missing order which reuse by the cache would show. */
static struct buffer *make_sample(const struct buffer_request *request, uint16_t queue)
{
    enum guarding reason = GUARDED;
    if (request->block && tick_finished_by_others(queue) != UINT64_MAX)
        return NULL;
    const double start = monotonic_ms();
    struct buffer *const buffer = make_buffer(request, queue, &reason);
    charge_sampling(monotonic_ms() - start);
    return buffer;
}

static struct buffer *reuse_idle(const struct buffer_request *request, uint16_t queue)
{
    struct buffer *const buffer = queue ? take_idle(request, queue, tick_finished_by_others) : NULL;
    if (!buffer || grant_new_peers(buffer))
        return buffer;
    add_idle(buffer);
    return NULL;
}

static void count_live(const struct buffer *buffer)
{
    const size_t live =
        atomic_fetch_add(&live_bytes[buffer->device], buffer->mapped) + buffer->mapped;
    if (live > peak_bytes[buffer->device])
        peak_bytes[buffer->device] = live;
}

struct buffer *obtain_buffer(const struct buffer_request *request, enum guarding *reason)
{
    struct record *const record = record_in_use();
    const uint16_t queue = queue_of(record, request->stream);
    const bool is_sampled = should_sample(request->site);
    struct buffer *buffer = is_sampled ? make_sample(request, queue) : NULL;
    buffer = buffer ? buffer : reuse_idle(request, queue);
    buffer = buffer ? buffer : make_buffer(request, queue, reason);
    if (!buffer)
        return NULL;
    buffer->pool = request->pool;
    buffer->block = request->block;
    buffer->stream = request->stream;
    buffer->queue = queue;
    buffer->is_sampled = is_sampled;
    buffer->has_other_streams = false;
    if (!buffer->users++)
        buffer->first_moment = moment_now(record);
    count_waste(buffer, waste_when_live(buffer));
    count_live(buffer);
    return buffer;
}

static bool should_unmap(const struct buffer *buffer, uint32_t site)
{
    return should_sample(site) || buffer->is_sampled || may_be_damaged(buffer);
}

static CUresult unmap_sample(struct buffer *buffer, struct guard_context *context, CUstream stream)
{
    const double start = monotonic_ms();
    const CUresult status = release_after(buffer, context, stream, WAIT_AND_UNMAP);
    charge_sampling(monotonic_ms() - start);
    return status;
}

static bool is_due_for_inspection(const struct buffer *buffer)
{
    return buffer->users % USERS_FOR_EACH_INSPECTION == 0;
}

/* A later free sees the result. */
static void inspect(const struct buffer *buffer)
{
    SCOPED_CONTEXT(&buffer->owner->cuda);
    SCOPED_RELAXED_CAPTURE(buffer->owner->cuda.driver);
    queue_inspection(buffer->owner, buffer, buffer->stream);
}

static void leave_idle(struct buffer *buffer, uint16_t callers)
{
    const struct guard_context *const owner = buffer->owner;
    CUstream stream = buffer->stream;
    buffer->freed_tick = record_in_use()->clock;
    count_waste(buffer, buffer->mapped);
    add_idle(buffer);
    if (idle_bytes_on(owner->device) > peak_bytes[owner->device] + least_idle_bytes ||
        waste_on(owner->device) > budget_of(owner))
        retire_oldest(0, callers, stream);
}

CUresult free_on_stream(struct buffer *buffer, struct guard_context *context, CUstream stream,
                        uint32_t site)
{
    const size_t mapped = buffer->mapped;
    const int device = buffer->device;
    const bool is_own_stream = buffer->owner == context && stream != context->stream;
    const bool is_affordable = waste_on(device) + buffer->size <= budget_of(context);
    const uint16_t queue = is_own_stream && is_affordable ? queue_of(record_in_use(), stream) : 0;
    CUresult status = CUDA_SUCCESS;
    if (!queue || should_unmap(buffer, site)) {
        status = unmap_sample(buffer, context, stream);
    } else {
        buffer->stream = stream;
        buffer->queue = queue;
        if (is_due_for_inspection(buffer))
            inspect(buffer);
        leave_idle(buffer, queue);
    }
    live_bytes[device] -= status == CUDA_SUCCESS ? mapped : 0;
    return status;
}

/* False if the buffer is still the caller's. */
static bool look_at_freed_array(struct buffer *array, bool wants_unmapping)
{
    SCOPED_CONTEXT(has_ended(array->owner) ? NULL : &array->owner->cuda);
    if (!can_use_stream_of_array(array))
        return false;
    array->freed_tick = record_in_use()->clock;
    if (wants_unmapping && !may_be_used_elsewhere(array))
        return unmap_sample(array, array->owner, array->stream) == CUDA_SUCCESS;
    inspect(array);
    return false;
}

void free_array(struct buffer *buffer, uint32_t site)
{
    const bool wants_unmapping = should_unmap(buffer, site);
    live_bytes[buffer->device] -= buffer->mapped;
    if (!(wants_unmapping || is_due_for_inspection(buffer)) ||
        !look_at_freed_array(buffer, wants_unmapping))
        leave_idle(buffer, 0);
}

bool give_idle_memory_back(const struct guard_context *drained, uint64_t drained_tick)
{
    struct guard_context *used = NULL;
    struct buffer *buffer = NULL;
    for (size_t left = count_idle(); left > 0 && (buffer = take_oldest_idle(0)); left--) {
        struct guard_context *const owner = buffer->owner;
        const bool is_drained = owner == drained && buffer->freed_tick < drained_tick;
        if (is_drained ? release_after(buffer, owner, owner->stream, UNMAP) == CUDA_SUCCESS
                       : retire(buffer, 0, NULL, UNMAP))
            used = owner;
        else
            add_idle(buffer);
    }
    if (used) {
        SCOPED_CONTEXT(&used->cuda);
        SCOPED_RELAXED_CAPTURE(used->cuda.driver);
        await_briefly(used, used->stream, NULL);
    }
    finish_releases();
    return drop_spares() || used;
}

void drop_idle_of_ended_contexts(void)
{
    struct buffer *buffer = NULL;
    for (size_t left = count_idle(); left > 0 && (buffer = take_oldest_idle(0)); left--) {
        if (!has_ended(buffer->owner)) {
            add_idle(buffer);
            continue;
        }
        buffer->has_pattern = false;
        delete_buffer(buffer, false);
    }
}
