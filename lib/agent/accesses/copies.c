#include "agent/accesses/copies.h"

#include "agent/accesses/buffers.h"
#include "agent/accesses/lock.h"
#include "agent/accesses/options.h"
#include "agent/host_watch/first_read.h"
#include "agent/record/recorder.h"
#include "agent/registry/contexts.h"
#include "agent/registry/shared_record.h"
#include "agent/unwritten/downloads.h"
#include "cuda/address_kind.h"

enum end_memory { ON_GPU, MANAGED_MEMORY, PINNED_MEMORY, PAGEABLE_MEMORY };

struct end_facts {
    enum end_memory memory;
    uint8_t context;
};

/* Memory that is not tracked, such as a graph's, may be the GPU's too. */
static struct end_facts learn_end(struct copy_end end)
{
    struct end_facts facts = {
        end.memory == END_DEVICE || end.memory == END_ARRAY ? ON_GPU : PAGEABLE_MEMORY, 0};
    lock_accesses();
    const struct tracked_buffer *const buffer = tracked_buffer_at(end.address);
    if (buffer)
        facts = (struct end_facts){is_host_memory(buffer)       ? PINNED_MEMORY
                                   : is_visible_to_host(buffer) ? MANAGED_MEMORY
                                                                : ON_GPU,
                                   buffer->context};
    unlock_accesses();
    if (!buffer && end.memory == END_ANY &&
        kind_of_address(driver_if_loaded(), end.address) == ADDRESS_OF_DEVICE)
        facts.memory = ON_GPU;
    return facts;
}

/* A call that names no stream is ordered in the context that owns the memory. */
static bool is_foreign(struct end_facts end)
{
    return end.memory <= MANAGED_MEMORY && end.context && has_several_contexts() &&
           end.context != current_context();
}

static void name_direction(struct work *work, enum end_memory to, enum end_memory from)
{
    if (work->name.kind == WORK_COPY && (to >= PINNED_MEMORY) != (from >= PINNED_MEMORY))
        work->name.kind = to >= PINNED_MEMORY ? WORK_DOWNLOAD : WORK_UPLOAD;
}

void prepare_node_work(struct pending_work *pending)
{
    struct work *const work = pending->work;
    const struct end_facts to =
        learn_end((struct copy_end){END_DEVICE, work->rows[DESTINATION].address, 0, 0});
    const struct end_facts from =
        learn_end((struct copy_end){END_DEVICE, work->rows[SOURCE].address, 0, 0});
    name_direction(work, to.memory, from.memory);
    plan_watches(pending, find_needs(work));
}

/* CUDA lets a blocking upload of pageable memory return before it has landed, but so many programs
 * rely on it that it counts as a wait too. */
static bool does_host_wait(const struct event *event, enum end_memory to, enum end_memory from)
{
    if (event->operation == OP_FILL)
        return !event->has_stream && to != ON_GPU;
    if (!event->has_stream)
        return to != ON_GPU || from != ON_GPU;
    return to == PAGEABLE_MEMORY || (to != ON_GPU && from >= PINNED_MEMORY);
}

static void begin_one_copy(const struct driver_call *call, size_t index,
                           struct pending_work *pending)
{
    const struct event *const event = &call->event;
    const struct end_facts to = learn_end(end_of_copy(event, index, DESTINATION));
    const struct end_facts from = learn_end(end_of_copy(event, index, SOURCE));
    const bool is_fill = event->operation == OP_FILL;
    pending->is_waited_for |= does_host_wait(event, to.memory, from.memory);
    pending->waits_for_all =
        !event->has_stream && (event->context || event->details_kind == PARAMETER_COPY_3D_PEER ||
                               is_foreign(to) || is_foreign(from));
    pending->is_waited_for |= pending->waits_for_all;
    pending->work = new_copy_work(event, index);
    if (!pending->work)
        return;
    for (size_t side = 0; side < SIDE_COUNT; side++)
        stop_awaiting_reads_in(pending->work->rows[side].address,
                               extent_of_work(pending->work, side));
    pending->work->name.site = site_of_call(record_in_use(), call);
    pending->work->writes_zeros = is_fill && (uint32_t)call->arguments[event->height ? 2 : 1] == 0;
    name_direction(pending->work, to.memory, from.memory);
}

void begin_copy(const struct driver_call *call, struct pending_work *pending)
{
    if (!count_copies(&call->event))
        return;
    begin_one_copy(call, 0, pending);
    if (pending->waits_for_all)
        note_wait_for_everything();
    if (!pending->work)
        return;
    const struct work_needs needs = find_needs(pending->work);
    /* With attributes, a copy may be told to read its source before the call returns. */
    if (!strstr(call->hooked->name, "Batch") && !strstr(call->hooked->name, "Attributes"))
        plan_watches(pending, needs);
}

void end_copy(const struct driver_call *call, struct pending_work *pending)
{
    const struct event *const event = &call->event;
    const bool is_queued = call->status == CUDA_SUCCESS;
    if (is_queued)
        queue_on_stream(pending->work, event->stream);
    if (is_queued && access_options.checks_unwritten && pending->work->name.kind == WORK_DOWNLOAD &&
        count_copies(event) == 1)
        check_download(pending->work, event->stream, pending->is_waited_for);
    for (size_t i = 1; is_queued && i < count_copies(event); i++) {
        struct pending_work other = {0};
        begin_one_copy(call, i, &other);
        pending->is_waited_for |= other.is_waited_for;
        if (other.work) {
            other.work->may_open_gate = pending->work->may_open_gate;
            queue_on_stream(other.work, event->stream);
        }
        lock_and_release_work(other.work);
    }
    finish_work(pending, event->stream, is_queued);
}
