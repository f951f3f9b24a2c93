/* Entering into the ledger what each call makes or frees. */
#include "agent/leaks/leaks.h"

#include "agent/leaks/ledger.h"
#include "agent/leaks/reporting.h"
#include "agent/record/recorder.h"
#include "agent/registry/contexts.h"
#include "agent/registry/shared_record.h"
#include "agent/registry/streams.h"
#include "os/settings.h"

#include <pthread.h>
#include <stdlib.h>

struct freeing_call {
    struct ledger_entry *entry; /* taken beforehand, since another thread may get its address */
};
CHECK_CALL_STATE(struct freeing_call);

static bool is_on;

/* The functions that are no operation of their own. The handle is their first parameter. */
static const struct other_object {
    const char *make;
    const char *destroy;
    enum leak_kind kind;
} other_objects[] = {
    {"cuArrayCreate", "cuArrayDestroy", LEAKED_ARRAY},
    {"cuArray3DCreate", "cuArrayDestroy", LEAKED_ARRAY},
    {"cuMipmappedArrayCreate", "cuMipmappedArrayDestroy", LEAKED_ARRAY},
    {"cuGraphCreate", "cuGraphDestroy", LEAKED_GRAPH},
    {"cuGraphClone", "cuGraphDestroy", LEAKED_GRAPH},
    {"cuMemCreate", "cuMemRelease", LEAKED_PHYSICAL_MEMORY},
};

void leaks_prepare(void)
{
    is_on = wants_leak_check();
    if (!is_on)
        return;
    intercept_also(FOR_ERROR_PATHS);
    pthread_atfork(NULL, NULL, ledger_forget);
}

static bool is_call_of(const struct driver_call *call, const char *function)
{
    return strcmp(call->hooked->name, function) == 0;
}

static struct ledger_entry *new_entry(const struct driver_call *call, enum leak_kind kind,
                                      enum object_family family, uint64_t key)
{
    struct ledger_entry *const entry = key ? malloc(sizeof *entry) : NULL;
    if (entry)
        *entry = (struct ledger_entry){.key = key,
                                       .family = family,
                                       .context = current_context(),
                                       .object = {.site = site_of_call(record_in_use(), call),
                                                  .kind = (uint8_t)kind,
                                                  .count = 1}};
    return entry;
}

static void add(struct ledger_entry *entry, uint64_t bytes)
{
    if (!entry)
        return;
    entry->object.bytes = bytes;
    ledger_add(entry);
    report_leaks_at_exit();
}

static uint64_t word_at(uintptr_t argument)
{
    return argument ? *(const uint64_t *)as_pointer(argument) : 0;
}

static void add_buffer(const struct driver_call *call, enum leak_kind kind, uint64_t bytes)
{
    const uint64_t start =
        kind == LEAKED_REGISTERED_BUFFER ? call->event.pointer : word_at(call->arguments[0]);
    add(new_entry(call, kind, BY_ADDRESS, start), bytes);
}

static void add_handle(const struct driver_call *call, enum leak_kind kind)
{
    add(new_entry(call, kind, BY_HANDLE, word_at(call->arguments[0])), call->event.size);
}

/* The graph may be the body of a conditional node, which the program must not destroy. */
static void after_capture_into_graph(const struct driver_call *call)
{
    struct ledger_entry *entry = ledger_take(BY_HANDLE, call->arguments[1]);
    if (!entry && (entry = new_entry(call, LEAKED_GRAPH, BY_HANDLE, call->arguments[1])))
        entry->is_borrowed = true;
    add(entry, 0);
}

static void after_capture(const struct driver_call *call)
{
    const uint64_t graph = word_at(call->arguments[1]);
    struct ledger_entry *const known = ledger_take(BY_HANDLE, graph);
    if (known && known->is_borrowed)
        free(known);
    else
        add(known ? known : new_entry(call, LEAKED_GRAPH, BY_HANDLE, graph), 0);
}

/* Since CUDA 12.9, a child graph can be moved into its parent. Older headers lack the type. */
static void after_new_node(const struct event *event)
{
    const struct child_graph {
        CUgraph graph;
        int is_moved;
    } *const child = event->details_kind == PARAMETER_ANY_NODE
                         ? body_of_node(event->details, CU_GRAPH_NODE_TYPE_GRAPH)
                         : NULL;
    if (child && child->is_moved)
        free(ledger_take(BY_HANDLE, (uintptr_t)child->graph));
}

static void after_other_success(const struct driver_call *call)
{
    for (size_t i = 0; i < COUNT_OF(other_objects); i++)
        if (is_call_of(call, other_objects[i].make))
            add_handle(call, other_objects[i].kind);
    if (is_call_of(call, "cuStreamBeginCaptureToGraph"))
        after_capture_into_graph(call);
    else if (is_call_of(call, "cuStreamEndCapture"))
        after_capture(call);
    else if (call->event.operation == OP_ADD_NODE)
        after_new_node(&call->event);
    /* At exit, the runtime releases its context with all that the program has left in it. */
    else if (may_end_context(call->event.operation) && call->found.context && !is_exiting())
        ledger_drop_context(call->found.context);
}

static void after_success(const struct driver_call *call)
{
    const struct event *const event = &call->event;
    switch (event->operation) {
    case OP_ALLOCATE:
    case OP_ALLOCATE_ROWS:
        add_buffer(call, LEAKED_DEVICE_BUFFER, event->size);
        break;
    case OP_ALLOCATE_MANAGED:
        add_buffer(call, LEAKED_MANAGED_BUFFER, event->size);
        break;
    case OP_ALLOCATE_PINNED:
        add_buffer(call, LEAKED_PINNED_BUFFER, event->size);
        break;
    case OP_REGISTER:
        add_buffer(call, LEAKED_REGISTERED_BUFFER, event->size);
        break;
    case OP_ALLOCATE_FROM_POOL:
        if (!is_capturing(record_in_use(), event->stream)) /* else it is its graph's */
            add_buffer(call, LEAKED_POOL_BUFFER, event->size);
        break;
    case OP_MAKE_STREAM:
        add_handle(call, LEAKED_STREAM);
        break;
    case OP_MAKE_EVENT:
    case OP_OPEN_EVENT:
        add_handle(call, LEAKED_EVENT);
        break;
    case OP_INSTANTIATE:
        add_handle(call, LEAKED_RUNNABLE_GRAPH);
        break;
    default:
        after_other_success(call);
    }
}

static void before(struct driver_call *call, void *given)
{
    struct freeing_call *const state = given;
    const struct event *const event = &call->event;
    bool destroys_handle = event->operation == OP_DESTROY_HANDLE;
    for (size_t i = 0; i < COUNT_OF(other_objects); i++)
        destroys_handle |= is_call_of(call, other_objects[i].destroy);
    if (destroys_handle)
        state->entry = ledger_take(BY_HANDLE, call->arguments[0]);
    else if (event->operation == OP_FREE || event->operation == OP_FREE_HOST)
        state->entry = ledger_take(BY_ADDRESS, event->pointer);
}

static void after(struct driver_call *call, void *given)
{
    struct ledger_entry *const entry = ((struct freeing_call *)given)->entry;
    const bool is_too_late = call->status != CUDA_SUCCESS && is_exiting();
    if (call->status == CUDA_SUCCESS || is_too_late)
        free(entry);
    else if (entry)
        ledger_add(entry);
    if (call->status == CUDA_SUCCESS)
        after_success(call);
}

static unsigned phases_for(const struct driver_function *function)
{
    const enum operation operation = function->operation;
    return is_on && !is_stream_operation(operation) && function->sync != SYNC_PURE
               ? PHASE_BEFORE | PHASE_AFTER
               : 0;
}

const struct listener leak_listener = {phases_for, before, after, NULL};
