#include "agent/accesses/launches.h"

#include "agent/accesses/budget.h"
#include "agent/accesses/lock.h"
#include "agent/accesses/options.h"
#include "agent/accesses/unchecked.h"
#include "agent/code/kernels.h"
#include "agent/collectives/operands.h"
#include "agent/order/races.h"
#include "agent/record/recorder.h"
#include "agent/registry/shared_record.h"
#include "agent/unwritten/gaps.h"
#include "agent/unwritten/reads.h"
#include "util/hash.h"

/* How many of a line's launches are simulated before they run. */
enum { FIRST_LAUNCHES = 2, FIRST_LAUNCHES_ON_FRESH_MEMORY = 6, FIRST_LAUNCHES_ON_RESULTS = 48 };

static void read_cluster(const CUlaunchConfig *config, uint32_t cluster[3])
{
    for (unsigned i = 0; config && config->attrs && i < config->numAttrs; i++)
        if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
            memcpy(cluster, &config->attrs[i].value.clusterDim, 3 * sizeof *cluster);
}

struct work *new_launch_work(const struct launch_request *request, uint32_t kernel)
{
    const struct kernel *const known = in_store(&record_in_use()->store, kernel);
    struct work *const work = new_work(WORK_KERNEL, known->parameters.size);
    if (!work)
        return NULL;
    work->name.kernel = kernel;
    work->name.shape = work->launch.shape = request->shape;
    read_cluster(request->config, work->launch.cluster);
    const struct known_kernel learnt = learn_code(request->kernel, kernel);
    work->is_collective = known->is_collective;
    work->launch.variables = current_addresses(learnt.variables);
    work->is_own = learnt.is_own;
    work->is_gate = learnt.is_gate;
    work->may_signal = learnt.may_signal;
    if (copy_arguments(known, request, work->arguments))
        work->launch.code = learnt.code;
    else
        work->launch.argument_size = 0;
    if (learnt.is_own && learnt.has_shared_memory + request->shape.shared_bytes)
        note_shared_memory_user(in_store(&record_in_use()->store, known->symbol));
    return work;
}

struct memory_of_launch {
    struct device_bytes *bytes;
    const struct earlier_buffers *earlier; /* NULL unless it is a graph's node */
};

static enum memory_content read_for_simulator(void *context, uint64_t address, void *bytes,
                                              size_t size)
{
    const struct memory_of_launch *const memory = context;
    for (size_t i = 0; memory->earlier && i < memory->earlier->count; i++)
        if (address - memory->earlier->each[i].start < memory->earlier->each[i].size)
            return MEMORY_UNKNOWN;
    if (!read_device_bytes(memory->bytes, address, bytes, size))
        return MEMORY_UNKNOWN;
    if (access_options.checks_unwritten && are_bytes_unwritten(memory->bytes, address, size))
        return MEMORY_UNWRITTEN;
    return memory->earlier ? MEMORY_UNKNOWN : MEMORY_KNOWN;
}

/* Only now can the simulator be given the memory that the kernel will find. */
static void simulate_with_memory(struct pending_work *pending, CUstream stream,
                                 const struct earlier_buffers *earlier, uint64_t steps)
{
    SCOPED_CHARGE;
    struct work *const work = pending->work;
    struct memory_of_launch memory = {open_device_bytes(stream), earlier};
    const struct memory_view view = {&memory, read_for_simulator};
    struct simulated_launch launch = work->launch;
    launch.memory = &view;
    work->footprint = memory.bytes ? sample_footprint(&launch, steps) : NULL;
    if (work->footprint) {
        add_reader_of_gap(work, &launch, memory.bytes, steps);
        pending->suspicion = suspect_launch(work, work->footprint, memory.bytes);
        lock_accesses();
        keep_footprint(work, work->footprint);
        unlock_accesses();
    }
    close_device_bytes(memory.bytes);
}

void simulate_node(struct pending_work *pending, CUstream stream, struct earlier_buffers *earlier)
{
    struct buffer_list buffers;
    if (earlier->is_full)
        return;
    if (pending->work->launch.code && find_needs(pending->work).has_pattern && has_time_to_check())
        simulate_with_memory(pending, stream, earlier, SIMULATED_STEPS);
    lock_accesses();
    list_buffers_of(pending->work, &buffers);
    earlier->is_full = earlier->count + buffers.count > COUNT_OF(earlier->each);
    for (size_t i = 0; !earlier->is_full && i < buffers.count; i++)
        earlier->each[earlier->count++] = buffers.each[i]->addresses;
    unlock_accesses();
}

void begin_launch(const struct driver_call *call, struct pending_work *pending)
{
    struct work *const work = new_launch_work(&call->event.launch, call->found.kernel);
    if (!work)
        return;
    pending->work = work;
    work->name.site = call->found.site;
    struct work_needs needs = find_needs(work);
    /* A late round that lacks its memset counts as a new place. */
    const uint64_t place = (uint64_t)work->name.kernel << 32U | needs.untouched;
    const uint32_t chance = count_chance(CHECK_LAUNCH, hash_number(work->name.site, place));
    const uint32_t first = needs.has_derived_bytes ? FIRST_LAUNCHES_ON_RESULTS
                           : needs.has_pattern     ? FIRST_LAUNCHES_ON_FRESH_MEMORY
                                                   : FIRST_LAUNCHES;
    if (work->launch.code && is_due(chance, first)) {
        /* A repeat differs mostly in its buffers, and a few threads show those. */
        const bool is_repeat = chance > 1 && !needs.has_derived_bytes;
        simulate_with_memory(pending, call->event.stream, NULL,
                             is_repeat ? SIMULATED_STEPS / 5 : SIMULATED_STEPS);
        needs = find_needs(work);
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
    finish_work(pending, event->stream, is_queued);
}
