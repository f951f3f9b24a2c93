#include "agent/guard/copies.h"

#include "agent/guard/aliases.h"
#include "agent/guard/arena.h"
#include "agent/guard/managed.h"
#include "agent/guard/peers.h"
#include "agent/registry/contexts.h"
#include "agent/registry/shared_record.h"
#include "agent/registry/streams.h"

/* One end of one copy. */
struct operand {
    struct copy_end end;
    CUdeviceptr pointer;  /* by which the driver finds the buffer */
    bool is_guarded;      /* that is in a guarded buffer, or in its slack */
    struct buffer buffer; /* if so */
};

static struct operand operand_of(const struct event *event, size_t index, enum copy_side side)
{
    struct operand operand = {.end = end_of_copy(event, index, side)};
    operand.pointer = operand.end.address - operand.end.offset;
    operand.is_guarded = operand.end.extent && copy_buffer_around(operand.pointer, &operand.buffer);
    return operand;
}

static bool is_out_of_bounds(const struct operand *operand)
{
    if (!operand->is_guarded)
        return false;
    const uint64_t room = end_of(&operand->buffer) - operand->pointer;
    return !holds(&operand->buffer, operand->pointer) || operand->end.offset > room ||
           operand->end.extent > room - operand->end.offset;
}

/* The driver would let a copy use the slack. So it is given a pointer that it refuses for the same
 * reason as it would have unguarded. One that may be the host's is better refused as too small,
 * since the driver would read an address in no buffer itself, and crash. */
static CUdeviceptr refused_pointer(const struct operand *operand,
                                   const struct guard_context *context)
{
    const bool is_too_long = operand->end.offset > 0 || operand->end.extent > 1;
    const bool is_in_buffer = holds(&operand->buffer, operand->pointer);
    return is_too_long && (is_in_buffer || operand->end.memory != END_DEVICE)
               ? context->one_byte
               : address_in_no_buffer(context);
}

/* Returns true if the driver will now refuse the call. */
static bool redirect_if_out_of_bounds(struct driver_call *call, struct guarded_call *state,
                                      size_t index, const struct operand operands[SIDE_COUNT])
{
    bool is_refused = false;
    for (enum copy_side side = DESTINATION; side < SIDE_COUNT; side++) {
        const struct operand *const operand = &operands[side];
        const struct guard_context *const context =
            is_out_of_bounds(operand) ? context_for_buffer(&operand->buffer) : NULL;
        if (context)
            redirect_copy(call, &state->redirection, index, side,
                          refused_pointer(operand, context));
        is_refused |= context != NULL;
    }
    return is_refused;
}

/* Stream-ordered memory belongs to no context, guarded or not. */
static bool stands_for_context_memory(const struct operand *operand)
{
    return operand->is_guarded && !operand->buffer.pool;
}

/* NULL unless it is plain device memory of some context. */
static CUcontext context_of_operand(const struct operand *operand)
{
    if (operand->is_guarded)
        return operand->buffer.pool ? NULL : operand->buffer.owner->cuda.handle;
    CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_CONTEXT, CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                   CU_POINTER_ATTRIBUTE_IS_MANAGED};
    CUcontext context = NULL;
    unsigned type = 0;
    unsigned is_managed = 0;
    void *answers[] = {&context, &type, &is_managed};
    if (operand->pointer)
        driver_if_loaded()->pointer_attributes(sizeof asked / sizeof *asked, asked, answers,
                                               operand->pointer);
    return type == CU_MEMORYTYPE_DEVICE && !is_managed ? context : NULL;
}

static bool is_for_graph(const struct event *event)
{
    return event->operation != OP_COPY || is_capturing(record_in_use(), event->stream);
}

/* Makes the driver treat the guarded ends of a copy as their contexts' memory, if it would notice.
 */
static void show_contexts(struct driver_call *call, struct guarded_call *state, size_t index,
                          const struct operand operands[SIDE_COUNT])
{
    const struct event *const event = &call->event;
    const bool is_in_graph = is_for_graph(event);
    if (!is_in_graph && !has_several_contexts())
        return;
    CUcontext to = context_of_operand(&operands[DESTINATION]);
    CUcontext from = context_of_operand(&operands[SOURCE]);
    const bool joins_contexts = to && from && to != from;
    if (!is_in_graph && (is_peer_copy(event) || (joins_contexts && make_peer_copy(call, to, from))))
        return;
    const uint8_t running = find_context_of_stream(event->stream);
    for (enum copy_side side = DESTINATION; side < SIDE_COUNT; side++) {
        const struct operand *const operand = &operands[side];
        const bool needs_alias =
            stands_for_context_memory(operand) &&
            (is_in_graph || joins_contexts || operand->buffer.owner->number != running);
        const CUdeviceptr alias = needs_alias ? alias_of(&operand->buffer, operand->pointer) : 0;
        if (alias)
            redirect_copy(call, &state->redirection, index, side, alias);
    }
}

/* A memset needs no alias, since it runs in the caller's context. But an update may not move it to
 * another context's buffer, and only the guard knows whose that is. */
static void check_update_of_fill(struct driver_call *call, struct guarded_call *state,
                                 const struct operand *target)
{
    const struct guard_context *const owner = target->buffer.owner;
    CUDA_MEMSET_NODE_PARAMS old = {0};
    struct operand previous = {0};
    if (call->event.operation != OP_UPDATE_NODE || !target->is_guarded ||
        owner->number == current_context() ||
        owner->cuda.driver->node_fill(call->event.node, &old) != CUDA_SUCCESS)
        return;
    previous.pointer = old.dst;
    previous.is_guarded = copy_buffer_at(old.dst, &previous.buffer);
    CUcontext before = context_of_operand(&previous);
    if (before && before != owner->cuda.handle)
        redirect_copy(call, &state->redirection, 0, DESTINATION, address_in_no_buffer(owner));
}

static bool is_fill(const struct event *event)
{
    return event->operation == OP_FILL || fill_in_details(event->details_kind, event->details);
}

static void keep_to_managed_bounds(struct driver_call *call, struct guarded_call *state,
                                   size_t index, const struct operand operands[SIDE_COUNT])
{
    for (enum copy_side side = DESTINATION; side < SIDE_COUNT; side++) {
        const struct operand *const operand = &operands[side];
        const CUdeviceptr refused =
            pointer_for_overrun(operand->pointer, operand->end.offset + operand->end.extent);
        if (refused && operand->end.extent)
            redirect_copy(call, &state->redirection, index, side, refused);
    }
}

void before_copy(struct driver_call *call, struct guarded_call *state)
{
    for (size_t i = 0; i < count_copies(&call->event); i++) {
        const struct operand operands[] = {operand_of(&call->event, i, DESTINATION),
                                           operand_of(&call->event, i, SOURCE)};
        const bool has_context_memory = stands_for_context_memory(&operands[DESTINATION]) ||
                                        stands_for_context_memory(&operands[SOURCE]);
        keep_to_managed_bounds(call, state, i, operands);
        if (redirect_if_out_of_bounds(call, state, i, operands) || !has_context_memory)
            continue;
        if (is_fill(&call->event))
            check_update_of_fill(call, state, &operands[DESTINATION]);
        else
            show_contexts(call, state, i, operands);
    }
}

void after_copy(struct driver_call *call, struct guarded_call *state)
{
    (void)call;
    free_redirection(&state->redirection);
}

void after_node_is_read(struct driver_call *call, struct guarded_call *state)
{
    (void)state;
    CUDA_MEMCPY3D *const copy = call->status == CUDA_SUCCESS
                                    ? copy_in_details(call->event.details_kind, call->event.details)
                                    : NULL;
    if (!copy)
        return;
    copy->dstDevice = address_behind_alias(copy->dstDevice);
    copy->srcDevice = address_behind_alias(copy->srcDevice);
    copy->dstHost = as_pointer(address_behind_alias((uintptr_t)copy->dstHost));
    copy->srcHost = as_pointer(address_behind_alias((uintptr_t)copy->srcHost));
}
