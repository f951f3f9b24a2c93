/* The guard's listener, which hands each call to the file that deals with it. */
#include "agent/guard/guard.h"

#include "agent/guard/allocate.h"
#include "agent/guard/arrays.h"
#include "agent/guard/copies.h"
#include "agent/guard/free.h"
#include "agent/guard/managed.h"
#include "agent/guard/options.h"
#include "agent/guard/peers.h"
#include "agent/guard/pinned.h"
#include "agent/guard/pools.h"
#include "agent/guard/queries.h"
#include "agent/guard/release.h"
#include "agent/guard/reuse.h"
#include "agent/guard/sharing.h"
#include "agent/registry/contexts.h"
#include "agent/registry/driver_use.h"
#include "intercept/intercept.h"

CHECK_CALL_STATE(struct guarded_call);

void guard_prepare(damage_reporter *report)
{
    read_guard_options();
    if (!guard_options.is_on)
        return;
    guard_options.report = report;
    intercept_also(FOR_GUARD);
    guard_arrays();
}

static void before_teardown(struct driver_call *call, struct guarded_call *state)
{
    (void)state;
    if (!doomed_context(&call->event) || !may_call_driver())
        return;
    check_live_buffers();
    check_live_host_buffers();
}

static void forget_host_buffer(const struct host_buffer *buffer)
{
    if (buffer->is_managed)
        forget_managed(buffer);
    else
        forget_pinned(buffer);
}

static void after_teardown(struct driver_call *call, struct guarded_call *state)
{
    (void)state;
    if (!call->found.context)
        return;
    drop_idle_of_ended_contexts();
    drop_buffers_of_ended_contexts();
    drop_host_buffers_of_ended_contexts(forget_host_buffer);
}

static void after_wait(struct driver_call *call, struct guarded_call *state)
{
    (void)state;
    if (call->status == CUDA_SUCCESS)
        finish_releases();
}

static const struct handlers {
    guard_handler *before;
    guard_handler *after;
} handlers[OPERATION_COUNT] = {
    [OP_ALLOCATE] = {before_allocation, after_allocation},
    [OP_ALLOCATE_ROWS] = {before_allocation, after_allocation},
    [OP_ALLOCATE_FROM_POOL] = {before_allocation, after_allocation},
    [OP_ALLOCATE_MANAGED] = {before_allocation, after_allocation},
    [OP_CREATE_PAGES] = {before_allocation, after_allocation},
    [OP_ALLOCATE_PINNED] = {before_pinned_allocation, after_pinned_allocation},
    [OP_REGISTER] = {before_use_of_pinned, NULL},
    [OP_QUERY_HOST_FLAGS] = {before_use_of_pinned, after_flags_query},
    [OP_OTHER_WORK] = {before_use_of_managed, NULL},
    [OP_USE_MANAGED_RANGE] = {before_use_of_managed, NULL},
    [OP_FREE_HOST] = {before_host_free, after_host_free},
    [OP_FREE] = {before_free, after_free},
    [OP_UNMAP] = {NULL, after_unmapping},
    [OP_CLOSE_SHARED] = {before_close, after_free},
    [OP_COPY] = {before_copy, after_copy},
    [OP_FILL] = {before_copy, after_copy},
    [OP_ADD_NODE] = {before_copy, after_copy},
    [OP_SET_NODE] = {before_copy, after_copy},
    [OP_UPDATE_NODE] = {before_copy, after_copy},
    [OP_READ_NODE] = {NULL, after_node_is_read},
    [OP_QUERY_POINTER] = {before_pointer_query, after_attribute_query},
    [OP_QUERY_POINTERS] = {before_pointer_query, after_attributes_query},
    [OP_SET_POINTER_ATTRIBUTE] = {before_attribute_change, NULL},
    [OP_QUERY_RANGE] = {before_pointer_query, after_range_query},
    [OP_QUERY_PAGES] = {before_handle_query, NULL},
    [OP_MAKE_TEXTURE] = {NULL, after_texture},
    [OP_QUERY_FREE_MEMORY] = {before_memory_query, after_memory_query},
    [OP_MAKE_POOL] = {NULL, after_pool_is_made},
    [OP_QUERY_POOL] = {NULL, after_pool_query},
    [OP_SET_POOL_ATTRIBUTE] = {NULL, after_pool_change},
    [OP_SHARE_POOL] = {NULL, after_pool_access},
    [OP_ENABLE_PEER] = {NULL, after_peer_access},
    [OP_SHARE] = {before_export, NULL},
    [OP_OPEN_SHARED] = {before_import, NULL},
    [OP_WAIT_CONTEXT] = {NULL, after_wait},
    [OP_WAIT_STREAM] = {NULL, after_wait},
    [OP_DESTROY_CONTEXT] = {before_teardown, after_teardown},
    [OP_RESET_CONTEXT] = {before_teardown, after_teardown},
    [OP_RELEASE_CONTEXT] = {before_teardown, after_teardown},
};

static void before(struct driver_call *call, void *given)
{
    struct guarded_call *const state = given;
    guard_handler *const handler = handlers[call->event.operation].before;
    if (is_forked_off() || call->is_answered || !driver_if_loaded())
        return;
    note_driver_use();
    state->is_heard = true;
    if (handler)
        handler(call, state);
}

static void after(struct driver_call *call, void *given)
{
    struct guarded_call *const state = given;
    guard_handler *const handler = handlers[call->event.operation].after;
    if (state->is_heard && handler)
        handler(call, state);
}

static unsigned phases_for(const struct driver_function *function)
{
    const struct handlers *const row = &handlers[function->operation];
    return guard_options.is_on && (row->before || row->after) ? PHASE_BEFORE | PHASE_AFTER : 0;
}

const struct listener guard_listener = {phases_for, before, after, NULL};

void guard_finish(void)
{
    if (!guard_options.is_on || !may_call_driver())
        return;
    check_live_buffers();
    check_live_host_buffers();
    print_unguarded();
}
