#include "agent/guard/managed.h"

#include "agent/guard/alignment.h"
#include "agent/guard/budget.h"
#include "agent/guard/sampling.h"
#include "agent/record/recorder.h"
#include "agent/registry/shared_record.h"
#include "agent/registry/streams.h"
#include "os/clock.h"
#include "util/text.h"

enum { MOST_WITH_OWN_PAGES = 32, KEPT_FREED = 8, MOST_TRIES = 64 };

static atomic_size_t count_with_own_pages;

/* The latest blocks with their own pages that were freed. A torn entry only misplaces a block. */
static struct {
    _Atomic CUdeviceptr start, end;
} freed[KEPT_FREED];
static atomic_size_t freed_count;

static bool is_apart(const struct host_buffer *draft, CUdeviceptr block)
{
    const size_t gap = draft->owner->granule;
    for (size_t i = 0; i < KEPT_FREED; i++)
        if (block < freed[i].end && freed[i].start < block + draft->block_size)
            return false;
    return !has_host_block_in(block - gap, draft->block_size + 2 * gap);
}

/* The driver chooses the address, so blocks are allocated until one lies apart, and the others are
 * freed. A free waits for the GPU, so while that has work, the first one must do. 0 on failure. */
static CUdeviceptr allocate_block(const struct host_buffer *draft, unsigned flags)
{
    const struct driver *const driver = draft->owner->cuda.driver;
    const bool may_choose =
        draft->has_own_pages && !count_busy_queues(record_in_use(), draft->owner->number);
    CUdeviceptr blocks[MOST_TRIES];
    size_t count = 0;
    SCOPED_RELAXED_CAPTURE(driver);
    while (count < MOST_TRIES &&
           !driver->managed_allocate(&blocks[count], draft->block_size, flags)) {
        count++;
        if (!may_choose || is_apart(draft, blocks[count - 1]))
            break;
    }
    for (size_t i = 0; i + 1 < count; i++)
        driver->memory_free(blocks[i]);
    return count ? blocks[count - 1] : 0;
}

static ptrdiff_t waste_of(const struct host_buffer *buffer)
{
    return (ptrdiff_t)(buffer->block_size - buffer->size);
}

static bool is_within_budget(const struct host_buffer *draft)
{
    return waste_on(draft->owner->device) + (size_t)waste_of(draft) <= budget_of(draft->owner);
}

/* In a draft, the block is at 0. */
static struct host_buffer draft_for(const struct driver_call *call, struct guard_context *context)
{
    const size_t size = call->event.size;
    const size_t usual = usual_host_alignment(context, size);
    struct host_buffer draft = {.size = size,
                                .block_size = round_up(size, context->granule),
                                .owner = context,
                                .is_managed = true};
    draft.has_own_pages = count_with_own_pages < MOST_WITH_OWN_PAGES && is_within_budget(&draft) &&
                          should_sample(site_of_call(record_in_use(), call));
    if (draft.has_own_pages) {
        draft.start = front_in(draft.block_size, size, alignment_for(call, size, usual));
    } else {
        draft.start = usual;
        draft.block_size = round_up(size, usual) + 2 * usual;
    }
    return draft;
}

static bool make_buffer(struct host_buffer *draft, unsigned flags)
{
    const double start = monotonic_ms();
    draft->block = allocate_block(draft, flags);
    draft->start += draft->block;
    if (draft->has_own_pages)
        charge_sampling(monotonic_ms() - start);
    if (!draft->block)
        return false;
    if (!add_host_buffer(draft)) {
        draft->owner->cuda.driver->memory_free(draft->block);
        return false;
    }
    count_with_own_pages += draft->has_own_pages;
    add_waste(draft->owner->device, waste_of(draft));
    return true;
}

enum guarding allocate_managed(struct driver_call *call)
{
    const struct event *const event = &call->event;
    if (!event->result || !event->size || event->size > PTRDIFF_MAX / 2 ||
        is_made_by_vendor_library(call))
        return NEEDLESS;
    if (has_captures(record_in_use()))
        return IN_CAPTURE;
    struct guard_context *const context = current_guard_context();
    if (!context || context->has_exclusive_managed_memory)
        return context ? MANAGED : REFUSED;
    struct host_buffer buffer = draft_for(call, context);
    if (!is_within_budget(&buffer))
        return OVER_BUDGET;
    if (!make_buffer(&buffer, event->flags))
        return REFUSED;
    *(CUdeviceptr *)event->result = buffer.start;
    answer_call(call, CUDA_SUCCESS);
    return GUARDED;
}

CUdeviceptr pointer_for_overrun(CUdeviceptr pointer, uint64_t size)
{
    struct host_buffer buffer;
    if (!copy_host_buffer_at(pointer, &buffer) || !buffer.is_managed)
        return 0;
    const uint64_t room = buffer.start + buffer.size - pointer;
    return size > room ? buffer.block + buffer.block_size - room : 0;
}

/* The driver attaches only a whole allocation, for which a size of 0 stands too. */
static void attach_block(struct driver_call *call)
{
    struct host_buffer buffer;
    if (!copy_host_buffer_at(call->event.pointer, &buffer) || !buffer.is_managed ||
        call->event.pointer != buffer.start)
        return;
    replace_argument(call, ARGUMENT_POINTER, buffer.block);
    if (call->event.size == buffer.size)
        replace_argument(call, ARGUMENT_SIZE, buffer.block_size);
    else if (call->event.size == buffer.block_size)
        replace_argument(call, ARGUMENT_SIZE, buffer.block_size + 1);
}

void before_use_of_managed(struct driver_call *call, struct guarded_call *state)
{
    (void)state;
    const char *const name = call->hooked->name;
    const CUdeviceptr refused = pointer_for_overrun(call->event.pointer, call->event.size);
    if (strcmp(name, "cuStreamAttachMemAsync") == 0)
        attach_block(call);
    else if (starts_with(name, "cuMemDiscard"))
        distrust_managed_patterns(); /* it may take a whole page, and the slack in that */
    else if (refused)
        replace_argument(call, ARGUMENT_POINTER, refused);
}

CUresult free_managed(const struct host_buffer *buffer)
{
    const struct context *const cuda = &buffer->owner->cuda;
    report_host_damage(buffer);
    forget_managed(buffer);
    if (buffer->has_own_pages) {
        const size_t place = freed_count++ % KEPT_FREED;
        freed[place].start = buffer->block;
        freed[place].end = buffer->block + buffer->block_size;
    }
    SCOPED_CONTEXT(cuda);
    SCOPED_RELAXED_CAPTURE(cuda->driver);
    return is_checking_host_buffers() ? CUDA_SUCCESS : cuda->driver->memory_free(buffer->block);
}

void forget_managed(const struct host_buffer *buffer)
{
    count_with_own_pages -= buffer->has_own_pages;
    add_waste(buffer->owner->device, -waste_of(buffer));
}
