#include "agent/accesses/queueing.h"

#include "agent/accesses/budget.h"
#include "agent/accesses/lock.h"
#include "agent/accesses/options.h"
#include "agent/collectives/operands.h"
#include "agent/host_watch/host_watch.h"
#include "agent/order/host.h"
#include "agent/order/races.h"
#include "agent/record/recorder.h"
#include "agent/registry/contexts.h"
#include "agent/registry/shared_record.h"
#include "agent/registry/streams.h"
#include "agent/unwritten/contents.h"
#include "agent/unwritten/downloads.h"
#include "agent/unwritten/reads.h"
#include "cuda/address_kind.h"
#include "util/hash.h"

enum { FIRST_LAUNCHES = 2, FIRST_LAUNCHES_ON_FRESH_MEMORY = 6, FIRST_LAUNCHES_ON_RESULTS = 48 };

struct access_options access_options;

/* What the buffers of a piece of work call for. */
struct needs {
    bool is_visible_to_host;
    bool has_pattern;
    bool has_derived_bytes;
};

static struct needs needs_of(struct work *work)
{
    struct buffer_list buffers;
    struct needs needs = {0};
    lock_accesses();
    follow_marks();
    work->may_open_gate = has_closed_gate(0, UINT64_MAX);
    list_buffers_of(work, &buffers);
    for (size_t i = 0; i < buffers.count; i++) {
        needs.is_visible_to_host |= is_visible_to_host(buffers.each[i]);
        needs.has_pattern |= buffers.each[i]->has_pattern;
        needs.has_derived_bytes |= buffers.each[i]->derived != NULL;
    }
    unlock_accesses();
    return needs;
}

static void plan_watches(struct pending_work *pending, struct needs needs)
{
    const struct work *const work = pending->work;
    if (work->may_signal && needs.is_visible_to_host)
        remember(SIGNALS_TO_HOST, work->name.kernel);
    pending->is_waited_for |= work->may_signal && is_remembered(SIGNALS_TO_HOST, work->name.kernel);
    if (access_options.checks_order && needs.is_visible_to_host && !pending->is_waited_for)
        pending->watches = plan_host_watches(pending->work);
}

void enter_work(struct work *work, struct clock *clock, struct stamp stamp)
{
    struct buffer_list buffers;
    work->stamp = stamp;
    work->open_gate = clock->open_gate;
    list_buffers_of(work, &buffers);
    if (access_options.checks_order)
        look_for_races(work, &buffers, clock);
    if (access_options.checks_unwritten)
        note_contents_change(work, &buffers);
}

static void enter_stream_work(struct work *work, struct stream_state *stream)
{
    work->name.stream = stream->name;
    enter_work(work, &stream->clock, stamp_work(stream));
}

static void queue_on_stream(struct work *work, CUstream handle)
{
    struct stream_state *const stream = lock_stream(handle);
    enter_stream_work(work, stream);
    unlock_stream(stream);
    report_kept_races();
}

static void let_go(struct work *work)
{
    lock_accesses();
    release_work(work);
    unlock_accesses();
}

void queue_buffer_work(struct work *work, const struct driver_call *call)
{
    if (!work)
        return;
    work->name.site = site_of_call(record_in_use(), call);
    queue_on_stream(work, call->event.stream);
    let_go(work);
}

static enum memory_content read_for_simulator(void *memory, uint64_t address, void *bytes,
                                              size_t size)
{
    if (!read_device_bytes(memory, address, bytes, size))
        return MEMORY_UNKNOWN;
    return access_options.checks_unwritten && are_bytes_unwritten(memory, address, size)
               ? MEMORY_UNWRITTEN
               : MEMORY_KNOWN;
}

/* Only now can the simulator be given the memory that the kernel will find. */
static void simulate_with_memory(struct pending_work *pending, CUstream stream)
{
    SCOPED_CHARGE;
    struct work *const work = pending->work;
    struct device_bytes *const memory = open_device_bytes(stream);
    const struct memory_view view = {memory, read_for_simulator};
    struct simulated_launch launch = work->launch;
    launch.memory = &view;
    work->footprint = memory ? sample_footprint(&launch, SIMULATED_STEPS) : NULL;
    if (work->footprint) {
        pending->suspicion = suspect_launch(work, work->footprint, memory);
        lock_accesses();
        keep_footprint(work, work->footprint);
        unlock_accesses();
    }
    close_device_bytes(memory);
}

void begin_launch(const struct driver_call *call, struct pending_work *pending)
{
    struct work *const work = new_launch_work(&call->event.launch, call->found.kernel);
    if (!work)
        return;
    pending->work = work;
    work->name.site = call->found.site;
    struct needs needs = needs_of(work);
    const uint32_t chance = count_chance(
        CHECK_LAUNCH, hash_number(work->name.site, (uint64_t)work->name.kernel << 32U));
    const uint32_t first = needs.has_derived_bytes ? FIRST_LAUNCHES_ON_RESULTS
                           : needs.has_pattern     ? FIRST_LAUNCHES_ON_FRESH_MEMORY
                                                   : FIRST_LAUNCHES;
    if (work->launch.code && is_due(chance, first)) {
        simulate_with_memory(pending, call->event.stream);
        needs = needs_of(work);
    }
    plan_watches(pending, needs);
}

/* Returns whether it may start before the kernel in front has ended. */
static bool follow_attributes(const CUlaunchConfig *config, const struct clock *clock)
{
    enum { LAUNCH_COMPLETION_EVENT = 12 }; /* since CUDA 12.3 */
    bool may_overlap = false;
    for (unsigned i = 0; config && config->attrs && i < config->numAttrs; i++) {
        const CUlaunchAttribute *const each = &config->attrs[i];
        if (each->id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
            may_overlap = each->value.programmaticStreamSerializationAllowed != 0;
        else if (clock && (each->id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT ||
                           (int)each->id == LAUNCH_COMPLETION_EVENT))
            record_clock(each->value.programmaticEvent.event, clock);
    }
    return may_overlap;
}

void finish_work(struct pending_work *pending, CUstream stream, bool is_queued)
{
    if (is_queued && pending->waits_for_all)
        note_wait_for_everything();
    else if (is_queued && pending->is_waited_for)
        note_stream_wait(stream);
    if (is_queued && pending->is_waited_for) {
        settle_host_touches();
        end_finished_watches();
    }
    start_host_watches(pending->watches, stream, is_queued);
    let_go(pending->work);
}

/* NCCL's kernel stands for the operations that it was launched for. */
static void enter_operands(CUstream handle, struct stream_state *stream)
{
    const struct operands *each;
    join_clock(&stream->clock, &peers_clock);
    for (size_t i = 0; (each = pending_operands(i)); i++) {
        const bool is_there =
            (each->stream ? as_pointer(each->stream) : CU_STREAM_LEGACY) == handle;
        struct work *const work =
            is_there ? new_buffer_work(WORK_COLLECTIVE, each->destination, each->size) : NULL;
        if (!work)
            continue;
        work->name.site = each->site;
        work->rows[SOURCE] = (struct rows){each->source, each->size, each->size, 1};
        for (size_t side = 0; side < SIDE_COUNT; side++)
            work->rows[side].width = work->rows[side].address ? each->size : 0;
        enter_stream_work(work, stream);
        release_work(work);
    }
    join_clock(&peers_clock, &stream->clock);
    peers_clock.open_gate = 0;
}

void end_launch(const struct driver_call *call, struct pending_work *pending)
{
    const struct event *const event = &call->event;
    struct work *const work = pending->work;
    const bool is_queued = call->status == CUDA_SUCCESS;
    if (is_queued) {
        struct stream_state *const stream = lock_stream(event->stream);
        if (follow_attributes(event->launch.config, NULL) && stream->ends_with_kernel &&
            !has_passed(&host_clock, stream->last))
            work->overlapped = stream->last.serial;
        if (work->is_collective)
            enter_operands(event->stream, stream);
        else
            enter_stream_work(work, stream);
        stream->ends_with_kernel = !work->is_collective;
        follow_attributes(event->launch.config, &stream->clock);
        unlock_stream(stream);
        if (work->is_gate)
            note_gate(event->stream, work->is_collective ? OPENED_BY_PEERS : OPENED_BY_ANY_WORK);
        report_kept_races();
    }
    follow_suspicion(pending->suspicion, work, event->stream, is_queued);
    finish_work(pending, event->stream, is_queued);
}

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

void prepare_work(struct pending_work *pending)
{
    struct work *const work = pending->work;
    const struct end_facts to =
        learn_end((struct copy_end){END_DEVICE, work->rows[DESTINATION].address, 0, 0});
    const struct end_facts from =
        learn_end((struct copy_end){END_DEVICE, work->rows[SOURCE].address, 0, 0});
    name_direction(work, to.memory, from.memory);
    plan_watches(pending, needs_of(work));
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
    const struct needs needs = needs_of(pending->work);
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
        let_go(other.work);
    }
    finish_work(pending, event->stream, is_queued);
}
