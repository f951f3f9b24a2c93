#include "agent/order/host_plans.h"

#include "agent/accesses/budget.h"
#include "agent/accesses/buffers.h"
#include "agent/accesses/gpu_traits.h"
#include "agent/accesses/lock.h"
#include "agent/accesses/timeline.h"
#include "agent/accesses/unchecked.h"
#include "agent/order/host.h"
#include "agent/registry/contexts.h"
#include "util/hash.h"

#include <stdlib.h>

enum { FIRST_WATCHES = 16, MOST_OF_WORK = 8, LARGEST_FLAG = 8 };

struct host_plan {
    bool may_be_polled; /* though it is not watched */
    bool is_extra;
    size_t count;
    struct planned_watch each[MOST_OF_WORK];
};

static void include_bytes(struct host_watch *watch, uint64_t start, uint64_t size, bool is_written)
{
    const uint64_t old_end = watch->start + watch->size;
    const uint64_t end = watch->size && old_end > start + size ? old_end : start + size;
    watch->start = watch->size && watch->start < start ? watch->start : start;
    watch->size = end - watch->start;
    watch->is_written |= is_written;
}

/* From the first to the last byte of the buffer that the work is known to touch. */
static struct host_watch watch_for(struct work *work, const struct tracked_buffer *buffer)
{
    const struct buffer_name *const name = &buffer->name;
    const struct footprint *const footprint = footprint_of(work);
    struct host_watch watch = {.owns_pages = buffer->memory != REGISTERED_BUFFER};
    for (size_t side = 0; side < SIDE_COUNT; side++)
        if (work->rows[side].address - name->start < name->size)
            include_bytes(&watch, work->rows[side].address, extent_of_work(work, side),
                          side == DESTINATION);
    for (size_t i = 0; footprint && i < footprint->count; i++) {
        const struct access *const access = &footprint->each[i];
        if (access->address - name->start < name->size)
            include_bytes(&watch, access->address, access->size, access->kind != ACCESS_READ);
    }
    if (watch.size && watch.start + watch.size > name->start + name->size)
        watch.size = name->start + name->size - watch.start;
    watch.is_flag = watch.is_written && watch.size <= LARGEST_FLAG && is_host_memory(buffer);
    return watch;
}

/* A loop may be polling if it only downloads the same bytes again, or launches until a kernel sets
 * its flag. Any other has used what it read. */
static void prepare_for_polling(struct planned_watch *planned)
{
    const struct host_watch *const watch = &planned->watch;
    if (!watch->is_written)
        return;
    if (planned->work->name.kind == WORK_KERNEL ? !watch->is_flag : has_work_since_watch(watch))
        settle_host_touches_in(watch->start, watch->size);
    /* On some systems, the host must not touch managed memory while any kernel runs. */
    if (!planned->is_managed || gpu_has(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS))
        planned->old = copy_old_contents(watch->start, watch->size, planned->is_managed);
    planned->context = current_context();
}

static void list_watches(struct work *work, struct host_plan *plan)
{
    struct buffer_list buffers;
    lock_accesses();
    list_buffers_of(work, &buffers);
    for (size_t i = 0; i < buffers.count && plan->count < MOST_OF_WORK; i++) {
        const struct tracked_buffer *const buffer = buffers.each[i];
        const struct host_watch watch =
            is_visible_to_host(buffer) ? watch_for(work, buffer) : (struct host_watch){0};
        if (watch.size)
            plan->each[plan->count++] =
                (struct planned_watch){.watch = watch,
                                       .work = work,
                                       .buffer = buffer->name,
                                       .is_managed = !is_host_memory(buffer)};
    }
    unlock_accesses();
}

/* A kernel would have to be simulated. */
static bool can_be_extra(const struct work *work)
{
    return work->name.kind != WORK_KERNEL && has_spare_watches() && has_time_for_extras();
}

struct host_plan *plan_host_watches(struct work *work)
{
    const uint64_t place = hash_number(hash_number(0, work->name.site), work->name.node_site);
    const bool is_usual = is_due(count_chance(CHECK_HOST, place), FIRST_WATCHES);
    const bool is_watched = is_usual || can_be_extra(work);
    struct host_plan *const plan = is_watched || does_host_poll() ? calloc(1, sizeof *plan) : NULL;
    if (plan)
        plan->may_be_polled = !is_watched;
    if (!plan || !is_watched)
        return plan;
    const double start = monotonic_ms();
    list_watches(work, plan);
    for (size_t i = 0; i < plan->count; i++)
        prepare_for_polling(&plan->each[i]);
    plan->is_extra = !is_usual;
    if (plan->is_extra)
        charge_extra(monotonic_ms() - start);
    return plan;
}

/* To end a watch takes as long as to start it. */
static bool start_watch(struct planned_watch *planned, bool is_extra)
{
    SCOPED_CHARGE;
    const bool is_watched = can_protect_host_pages() && begin_watch(planned);
    if (is_extra)
        charge_extra(2 * (monotonic_ms() - charged_from) + take_time_of_touches_ms());
    else if (!is_watched)
        count_unchecked(UNCHECKED_HOST_MEMORY);
    return is_watched;
}

void start_host_watches(struct host_plan *plan, CUstream stream, bool is_queued)
{
    for (size_t i = 0; plan && i < plan->count; i++) {
        struct planned_watch *const each = &plan->each[i];
        if (is_queued && !start_watch(each, plan->is_extra))
            plan->may_be_polled |= each->watch.is_flag;
        free_old_contents(each->old);
    }
    if (plan && is_queued && plan->may_be_polled)
        note_stream_wait(stream);
    free(plan);
}
