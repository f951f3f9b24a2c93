/* The calls that allocate memory, and those that map it. */
#include "agent/record/writing.h"

static enum object_kind kind_made_by(enum operation operation)
{
    switch (operation) {
    case OP_ALLOCATE:
    case OP_ALLOCATE_ROWS:
        return DEVICE_BUFFER;
    case OP_ALLOCATE_MANAGED:
        return MANAGED_BUFFER;
    case OP_ALLOCATE_PINNED:
        return PINNED_BUFFER;
    case OP_ALLOCATE_FROM_POOL:
        return POOL_BUFFER;
    case OP_REGISTER:
        return REGISTERED_BUFFER;
    case OP_MAP:
        return MAPPED_BUFFER;
    case OP_BORROW:
    case OP_OPEN_SHARED:
        return BORROWED_BUFFER;
    default:
        return NO_OBJECT;
    }
}

static uint64_t size_from(CUdeviceptr start)
{
    const struct driver *const driver = driver_if_loaded();
    CUdeviceptr base = 0;
    size_t size = 0;
    const bool is_known = driver && driver->memory_range(&base, &size, start) == CUDA_SUCCESS;
    return is_known ? base + size - start : 0;
}

__attribute__((hot)) static void add_buffer(struct record *record, const struct driver_call *call,
                                            enum object_kind kind, uint64_t start, uint64_t size)
{
    const uint32_t site = site_of_call(record, call);
    const bool may_hold_arrays =
        kind == DEVICE_BUFFER || kind == MAPPED_BUFFER || kind == MANAGED_BUFFER;
    add_object(record,
               &(struct object){.start = start,
                                .size = size,
                                .kind = (uint8_t)kind,
                                .context = current_context(),
                                .cache = may_hold_arrays ? (uint8_t)cache_behind(record, site) : 0,
                                .is_captured = has_captures(record),
                                .born_site = site});
}

__attribute__((hot)) struct object buffer_made_by(const struct record *record,
                                                  const struct driver_call *call)
{
    const struct event *const event = &call->event;
    const uint64_t start = event->result ? *(const uint64_t *)event->result : event->pointer;
    enum object_kind kind = kind_made_by(event->operation);
    uint64_t size = event->size;
    if (start && event->operation == OP_ALLOCATE_ROWS)
        size = *(const size_t *)event->second_result * event->height;
    else if (start && kind == BORROWED_BUFFER)
        size = size_from(start);
    else if (kind == POOL_BUFFER && is_capturing(record, event->stream))
        kind = GRAPH_BUFFER;
    return (struct object){.start = start, .size = size, .kind = (uint8_t)kind};
}

__attribute__((hot)) void note_allocation(struct record *record, const struct driver_call *call)
{
    const struct object made = buffer_made_by(record, call);
    if (made.start)
        add_buffer(record, call, made.kind, made.start, made.size);
}

void note_allocation_node(struct record *record, const struct driver_call *call)
{
    const CUDA_MEM_ALLOC_NODE_PARAMS *node =
        call->event.details_kind == PARAMETER_ALLOCATION_NODE ? call->event.details : NULL;
    if (call->event.details_kind == PARAMETER_ANY_NODE)
        node = body_of_node(call->event.details, CU_GRAPH_NODE_TYPE_MEM_ALLOC);
    if (node)
        add_buffer(record, call, GRAPH_BUFFER, node->dptr, node->bytesize);
}

void note_refused_allocation(struct record *record, struct driver_call *call, uint32_t site)
{
    const struct event *const event = &call->event;
    const bool allocates = event->operation == OP_CREATE_PAGES ||
                           (kind_made_by(event->operation) != NO_OBJECT && !event->pointer);
    /* The runtime mends a missing context, and tries again. */
    if (!allocates || !event->size || call->status == CUDA_ERROR_INVALID_CONTEXT)
        return;
    if (call->status == CUDA_ERROR_OUT_OF_MEMORY && cache_behind(record, site)) {
        /* It frees what it can and tries again, and tells us if that fails. So a trace is silent.
         */
        note_refusal_of_cache();
        call->on_failure = NULL;
    } else {
        add_refusal(record, event->size, site);
    }
}

/* One call may undo several mappings. */
void note_unmapping(struct record *record, const struct driver_call *call)
{
    const uint64_t end = call->event.pointer + call->event.size;
    const uint32_t site = site_of_call(record, call);
    struct object mapping;
    for (uint64_t at = call->event.pointer;
         at < end && copy_object(record, at, false, &mapping) && mapping.size; at += mapping.size)
        end_object(record, at, false, mapping.serial, site);
}
