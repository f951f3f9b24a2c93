#include "agent/guard/pattern.h"

#include "agent/guard/options.h"
#include "agent/registry/shared_record.h"
#include "agent/registry/streams.h"

#include <stdlib.h>

/* As a float it is close to zero, so a kernel that reads too far and then discards that gets no
 * NaN. */
enum { INSPECTOR_THREADS = 256, BYTES_PER_THREAD = 16 };

/* Reading 2 MiB back would take ten times as long. Thread i looks at the i-th 16 bytes of
 * `front`, at the i-th of the odd bytes after those, and at the i-th byte of `back`. */
static const char inspector_code[] =
    ".version 7.0\n.target sm_50\n.address_size 64\n"
    ".entry cucheck_inspect_slack(.param .u64 front_, .param .u64 front_size_, .param .u64 back_,\n"
    "    .param .u64 back_size_, .param .u64 flag_) {\n"
    "  .reg .u64 front, front_size, back, back_size, flag, i, whole, at, low, high;\n"
    "  .reg .u32 block, thread, odd, behind;\n"
    "  .reg .pred inside, differs;\n"
    "  ld.param.u64 front, [front_]; ld.param.u64 front_size, [front_size_];\n"
    "  ld.param.u64 back, [back_]; ld.param.u64 back_size, [back_size_];\n"
    "  ld.param.u64 flag, [flag_];\n"
    "  mov.u32 block, %ctaid.x; mov.u32 thread, %tid.x;\n"
    "  mad.lo.u32 thread, block, 256, thread; cvt.u64.u32 i, thread;\n"
    "  mov.u64 low, 0xa5a5a5a5a5a5a5a5; mov.u64 high, low;\n"
    "  mov.u32 odd, 0xa5; mov.u32 behind, 0xa5;\n"
    "  and.b64 whole, front_size, -16;\n"
    "  shl.b64 at, i, 4; setp.lt.u64 inside, at, whole; add.u64 at, at, front;\n"
    "  @inside ld.global.v2.u64 {low, high}, [at];\n"
    "  add.u64 at, whole, i; setp.lt.u64 inside, at, front_size; add.u64 at, at, front;\n"
    "  @inside ld.global.u8 odd, [at];\n"
    "  setp.lt.u64 inside, i, back_size; add.u64 at, back, i;\n"
    "  @inside ld.global.u8 behind, [at];\n"
    "  setp.ne.u64 differs, low, 0xa5a5a5a5a5a5a5a5;\n"
    "  setp.ne.or.u64 differs, high, 0xa5a5a5a5a5a5a5a5, differs;\n"
    "  setp.ne.or.u32 differs, odd, 0xa5, differs;\n"
    "  setp.ne.or.u32 differs, behind, 0xa5, differs;\n"
    "  @differs st.global.u32 [flag], 1;\n"
    "  ret;\n"
    "}\n";

static size_t front_size(const struct buffer *buffer)
{
    return buffer->start - buffer->mapping;
}

static size_t back_size(const struct buffer *buffer)
{
    return buffer->mapping + buffer->mapped - end_of(buffer);
}

static bool has_slack(const struct buffer *buffer)
{
    return buffer->mapped > buffer->size;
}

/* Loading waits for all of the context's work. */
static void load_inspector(struct guard_context *context)
{
    const struct driver *const driver = context->cuda.driver;
    CUmodule module = NULL;
    CUfunction kernel = NULL;
    if (context->has_tried_inspector || count_busy_queues(record_in_use(), context->number) ||
        atomic_exchange(&context->has_tried_inspector, true))
        return;
    if (driver->module_load(&module, inspector_code) == CUDA_SUCCESS &&
        driver->module_function(&kernel, module, "cucheck_inspect_slack") == CUDA_SUCCESS)
        context->inspector = kernel;
}

static bool queue_fill(struct guard_context *context, const struct buffer *buffer, CUstream stream)
{
    const struct driver *const driver = context->cuda.driver;
    load_inspector(context);
    return (!front_size(buffer) ||
            !driver->memory_set(buffer->mapping, GUARD_PATTERN, front_size(buffer), stream)) &&
           (!back_size(buffer) ||
            !driver->memory_set(end_of(buffer), GUARD_PATTERN, back_size(buffer), stream));
}

void fill_slack(struct guard_context *context, struct buffer *buffer, CUstream stream)
{
    buffer->has_pattern = !has_slack(buffer);
    if (buffer->has_pattern)
        return;
    if (stream) {
        buffer->has_pattern = queue_fill(context, buffer, stream);
        buffer->filled_tick = record_in_use()->clock;
    } else if (!is_stream_blocked(context)) {
        const bool is_queued = queue_fill(context, buffer, context->stream);
        buffer->has_pattern = !await_briefly(context, context->stream, NULL) && is_queued;
    }
}

/* Of the program's streams, only the legacy one is sure to exist still. */
bool await_pattern(struct guard_context *context, const struct buffer *buffer)
{
    return !buffer->filled_tick ||
           is_waited_for(record_in_use(), buffer->queue, buffer->filled_tick) ||
           (buffer->stream == CU_STREAM_LEGACY && !has_captures(record_in_use()) &&
            await_briefly(context, CU_STREAM_LEGACY, NULL) == CUDA_SUCCESS);
}

bool queue_inspection(struct guard_context *context, const struct buffer *buffer, CUstream stream)
{
    if (!buffer->has_pattern || !has_slack(buffer) || !context->inspector ||
        context->device != buffer->device)
        return false;
    /* With no slack in front, the quick way of reading goes to the aligned part of that behind. */
    const bool has_front = front_size(buffer) != 0;
    const CUdeviceptr limit = buffer->mapping + buffer->mapped;
    const CUdeviceptr split = has_front ? limit : round_up(end_of(buffer), BYTES_PER_THREAD);
    const size_t wide_size = has_front ? front_size(buffer) : limit - split;
    const size_t narrow_size = split - end_of(buffer);
    uint64_t values[] = {has_front ? buffer->mapping : split, wide_size, end_of(buffer),
                         narrow_size,
                         context->damage_flags_on_gpu +
                             buffer->serial % DAMAGE_FLAG_COUNT * sizeof *context->damage_flags};
    void *arguments[] = {&values[0], &values[1], &values[2], &values[3], &values[4]};
    const size_t threads = wide_size / BYTES_PER_THREAD + narrow_size;
    return context->cuda.driver->launch(
               context->inspector, (unsigned)(threads / INSPECTOR_THREADS + 1), 1, 1,
               INSPECTOR_THREADS, 1, 1, 0, stream, arguments, NULL) == CUDA_SUCCESS;
}

bool may_be_damaged(const struct buffer *buffer)
{
    return !has_ended(buffer->owner) &&
           buffer->owner->damage_flags[buffer->serial % DAMAGE_FLAG_COUNT];
}

struct damaged_span find_changes(const unsigned char *bytes, CUdeviceptr start, size_t size)
{
    struct damaged_span span = {0};
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] == GUARD_PATTERN)
            continue;
        span.first = span.count++ ? span.first : start + i;
        span.last = start + i;
    }
    return span;
}

static struct damaged_span find_damage(const struct guard_context *context, CUdeviceptr start,
                                       size_t size)
{
    const struct driver *const driver = context->cuda.driver;
    unsigned char *const bytes = size ? malloc(size) : NULL;
    const bool is_read =
        bytes && driver->copy_to_host(bytes, start, size, context->stream) == CUDA_SUCCESS &&
        driver->stream_wait(context->stream) == CUDA_SUCCESS;
    const struct damaged_span span = find_changes(bytes, start, is_read ? size : 0);
    free(bytes);
    return span;
}

bool check_slack(struct guard_context *context, const struct buffer *buffer, bool was_inspected)
{
    /* Buffers share flags, so one that is set only calls for a closer look. */
    if (!buffer->has_pattern || !has_slack(buffer) ||
        (was_inspected && !context->damage_flags[buffer->serial % DAMAGE_FLAG_COUNT]))
        return true;
    const struct damage damage = {.start = buffer->start,
                                  .size = buffer->size,
                                  .users = buffer->users,
                                  .first_moment = buffer->first_moment,
                                  .before =
                                      find_damage(context, buffer->mapping, front_size(buffer)),
                                  .after = find_damage(context, end_of(buffer), back_size(buffer))};
    if (!damage.before.count && !damage.after.count)
        return true;
    guard_options.report(&damage);
    return false;
}
