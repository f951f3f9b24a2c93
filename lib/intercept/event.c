#include "intercept/event.h"

#include "intercept/copy_ends.h"

#include <string.h>

static CUstream real_stream(const struct hooked_function *function, CUstream given)
{
    if (given)
        return given;
    return function->is_per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

/* Returns its stream. */
static CUstream decode_launch(const uint8_t *kinds, const uintptr_t *a,
                              struct launch_request *launch)
{
    if (kinds[0] != PARAMETER_CONFIG) {
        *launch = (struct launch_request){as_pointer(a[0]),
                                          {{(uint32_t)a[1], (uint32_t)a[2], (uint32_t)a[3]},
                                           {(uint32_t)a[4], (uint32_t)a[5], (uint32_t)a[6]},
                                           (uint32_t)a[7]},
                                          as_pointer(a[9]),
                                          kinds[10] == PARAMETER_EXTRA ? as_pointer(a[10]) : NULL,
                                          NULL};
        return as_pointer(a[8]);
    }
    static const CUlaunchConfig none;
    const CUlaunchConfig *const how = a[0] ? as_pointer(a[0]) : &none;
    *launch = (struct launch_request){as_pointer(a[1]),
                                      {{how->gridDimX, how->gridDimY, how->gridDimZ},
                                       {how->blockDimX, how->blockDimY, how->blockDimZ},
                                       how->sharedMemBytes},
                                      as_pointer(a[2]),
                                      as_pointer(a[3]),
                                      how};
    return how->hStream;
}

/* Where a parameter goes that is kept as it comes. */
static const uint16_t places[UINT8_MAX + 1] = {
    [ARGUMENT_RESULT] = offsetof(struct event, result),
    [PARAMETER_SECOND_RESULT] = offsetof(struct event, second_result),
    [ARGUMENT_POINTER] = offsetof(struct event, pointer),
    [ARGUMENT_SIZE] = offsetof(struct event, size),
    [PARAMETER_PITCH] = offsetof(struct event, pitch),
    [PARAMETER_WIDTH] = offsetof(struct event, width),
    [PARAMETER_HEIGHT] = offsetof(struct event, height),
    [PARAMETER_COUNT] = offsetof(struct event, count),
    [PARAMETER_VALUE_64] = offsetof(struct event, value),
    [PARAMETER_CONTEXT] = offsetof(struct event, context),
    [ARGUMENT_KERNEL] = offsetof(struct event, kernel),
    [ARGUMENT_EVENT] = offsetof(struct event, event),
    [ARGUMENT_GRAPH] = offsetof(struct event, graph),
    [PARAMETER_DEFINITION] = offsetof(struct event, definition),
    [PARAMETER_NODE] = offsetof(struct event, node),
    [PARAMETER_HOST_FUNCTION] = offsetof(struct event, host_function),
    [PARAMETER_DATA] = offsetof(struct event, data),
    [PARAMETER_DESTINATIONS] = offsetof(struct event, destinations),
    [PARAMETER_SOURCES] = offsetof(struct event, sources),
    [PARAMETER_SIZES] = offsetof(struct event, sizes),
};

__attribute__((hot, noinline)) static void convert_argument(struct event *event, int kind,
                                                            uintptr_t value)
{
    /* clang-format off */
    switch (kind) {
    case ARGUMENT_STREAM: event->stream = as_pointer(value); event->has_stream = true; break;
    case PARAMETER_WIDTH_16: event->width = saturating_product(value, 2); break;
    case PARAMETER_WIDTH_32: event->width = saturating_product(value, 4); break;
    case PARAMETER_VALUE_32: event->value = (uint32_t)value; break;
    case PARAMETER_FLAGS: event->flags = (unsigned)value; break;
    case PARAMETER_DEVICE: event->device = (int)value; break;
    case PARAMETER_POOL: event->pool = as_pointer(value); event->has_pool = true; break;
    case ARGUMENT_TO: event->to = (struct copy_end){END_ANY, value, 0, 0}; break;
    case ARGUMENT_HOST_TO: event->to = (struct copy_end){END_HOST, value, 0, 0}; break;
    case ARGUMENT_DEVICE_TO: event->to = (struct copy_end){END_DEVICE, value, 0, 0}; break;
    case ARGUMENT_FROM: event->from = (struct copy_end){END_ANY, value, 0, 0}; break;
    case ARGUMENT_HOST_FROM: event->from = (struct copy_end){END_HOST, value, 0, 0}; break;
    case ARGUMENT_DEVICE_FROM: event->from = (struct copy_end){END_DEVICE, value, 0, 0}; break;
    /* clang-format on */
    default:
        if (kind == ARGUMENT_ROWS || kind >= PARAMETER_DETAILS) {
            event->details = as_pointer(value);
            event->details_kind = kind;
        }
    }
}

/* It is passed by value: on x86-64 on the stack, behind six registers, and on Arm by address. */
static void *shared_handle_in(const uintptr_t arguments[MAX_ARGUMENTS])
{
#ifdef __x86_64__
    return as_pointer((uintptr_t)&arguments[6]);
#else
    return as_pointer(arguments[1]);
#endif
}

static bool has_rows(const uint8_t kinds[MAX_KNOWN_PARAMETERS])
{
    return memchr(kinds, PARAMETER_HEIGHT, MAX_KNOWN_PARAMETERS) != NULL;
}

/* Cleared as a whole, it would take a string instruction, which is slow to start. */
static void clear_event(struct event *event)
{
    enum { PIECE = 64 };
#pragma GCC unroll 8
    for (size_t at = 0; at < sizeof *event; at += PIECE)
        memset((char *)event + at, 0, sizeof *event - at < PIECE ? sizeof *event - at : PIECE);
}

__attribute__((hot)) void decode_event(const struct hooked_function *function,
                                       const uintptr_t arguments[MAX_ARGUMENTS],
                                       struct event *event)
{
    const uint8_t *const kinds = function->is.parameters;
    if (function->is.operation == OP_LAUNCH) {
        event->operation = OP_LAUNCH;
        event->sync = SYNC_NONE;
        event->has_stream = true;
        event->stream = real_stream(function, decode_launch(kinds, arguments, &event->launch));
        return;
    }
    clear_event(event);
    event->operation = function->is.operation;
    event->sync = function->is.sync;
    for (size_t i = 0; i < MAX_KNOWN_PARAMETERS && kinds[i]; i++) {
        const size_t place = places[kinds[i]];
        if (place)
            memcpy((char *)event + place, &arguments[i], sizeof arguments[i]);
        else
            convert_argument(event, kinds[i], arguments[i]);
    }
    event->stream = real_stream(function, event->stream);
    if (event->operation == OP_ALLOCATE_ROWS)
        event->size = saturating_product(event->width, event->height);
    else if (event->operation == OP_OPEN_SHARED)
        event->details = shared_handle_in(arguments);
    else if (event->details)
        decode_copy_details(event);
    else if (event->to.memory || event->from.memory)
        event->to.extent = event->from.extent =
            event->width && has_rows(kinds)
                ? extent_of_rows(event->width, event->pitch, event->height)
                : event->size + event->width;
}
