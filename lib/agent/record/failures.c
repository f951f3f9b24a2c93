/* A call that failed or crashed, as the rules want it. */
#include "agent/record/writing.h"

#include "os/clock.h"
#include "os/process.h"
#include "util/text.h"

static _Thread_local struct {
    struct failed_call call;
    double at_ms;
    int pid; /* a forked child has no part in it */
} latest;

static failure_hearer *hearer;

void tell_failures_to(failure_hearer *given)
{
    hearer = given;
}

struct past_failure describe_past_failure(const struct record *record,
                                          const struct failed_call *call)
{
    const struct driver_call *const hooked = intercept_current_call();
    return (struct past_failure){.call = *call,
                                 .is_injected = hooked && hooked->found.is_injected,
                                 .count = 1,
                                 .moment = moment_now(record),
                                 .object_changes = count_object_changes(record),
                                 .time_us = wall_clock_us()};
}

static void add_argument(struct failed_call *described, enum argument_kind kind, uint64_t value)
{
    if (described->argument_count < MAX_KNOWN_ARGUMENTS)
        described->arguments[described->argument_count++] = (struct argument){kind, value};
}

static void add_ends(struct failed_call *described, const struct event *event)
{
    static const enum argument_kind kinds[][2] = {
        [END_ANY] = {ARGUMENT_TO, ARGUMENT_FROM},
        [END_HOST] = {ARGUMENT_HOST_TO, ARGUMENT_HOST_FROM},
        [END_DEVICE] = {ARGUMENT_DEVICE_TO, ARGUMENT_DEVICE_FROM},
        [END_ARRAY] = {ARGUMENT_NONE, ARGUMENT_NONE}};
    if (kinds[event->to.memory][0])
        add_argument(described, kinds[event->to.memory][0], event->to.address);
    if (kinds[event->from.memory][1])
        add_argument(described, kinds[event->from.memory][1], event->from.address);
}

/* The rules take a pointer for the buffer that the call is about. */
static bool is_about_buffer(enum operation operation)
{
    return operation == OP_FREE || operation == OP_FREE_HOST || operation == OP_CLOSE_SHARED ||
           operation == OP_REGISTER || operation == OP_MAP || operation == OP_UNMAP;
}

static void add_parameter(struct failed_call *described, const struct event *event, int kind,
                          uintptr_t value)
{
    if (kind == ARGUMENT_ROWS && value)
        add_ends(described, event);
    else if (kind == ARGUMENT_ATTRIBUTE)
        add_argument(described, ARGUMENT_ATTRIBUTE, (uint32_t)value);
    else if (kind == ARGUMENT_NUMBER || kind == PARAMETER_DEVICE || kind == PARAMETER_FLAGS ||
             kind == PARAMETER_VALUE_32)
        add_argument(described, ARGUMENT_NUMBER, (uint32_t)value);
    else if (kind >= ARGUMENT_KIND_COUNT ||
             (kind == ARGUMENT_POINTER && !is_about_buffer(event->operation)))
        add_argument(described, ARGUMENT_OTHER, value);
    else
        add_argument(described, (enum argument_kind)kind, value);
}

/* It makes no driver call. */
static void describe_call(struct record *record, const struct driver_call *call,
                          struct failed_call *described)
{
    const struct event *const event = &call->event;
    const uint8_t *const kinds = call->hooked->is.parameters;
    *described = (struct failed_call){.code = (int)call->status,
                                      .is_recorded = true,
                                      .thread = process_identity()->thread,
                                      .site = site_of_call(record, call)};
    FORMAT(described->function, "%s", call->hooked->name);
    if (event->operation == OP_LAUNCH) {
        described->launch = call->found.launch;
        add_argument(described, ARGUMENT_STREAM, (uintptr_t)event->stream);
        return;
    }
    for (size_t i = 0; i < MAX_KNOWN_PARAMETERS && kinds[i]; i++)
        add_parameter(described, event, kinds[i], call->arguments[i]);
    if (event->operation == OP_ALLOCATE_ROWS)
        add_argument(described, ARGUMENT_SIZE, event->size);
}

/* Others fail in the normal course of things, as the answer to a question. */
static bool asks_for_work_or_memory(const struct driver_call *call)
{
    const enum operation operation = call->event.operation;
    return is_stream_operation(operation) || call->event.sync != SYNC_NONE ||
           operation == OP_START || call->status == CUDA_ERROR_OUT_OF_MEMORY;
}

static void keep_as_last(struct record *record, const struct failed_call *call)
{
    const struct argument *const size = find_argument(call, ARGUMENT_SIZE);
    struct last_failure *const last = &record->last.failure;
    *last = (struct last_failure){
        .code = call->code,
        .site = call->site,
        .moment = moment_now(record),
        .size = size && call->code == CUDA_ERROR_OUT_OF_MEMORY ? size->value : 0,
        .time_us = wall_clock_us()};
    memcpy(last->function, call->function, sizeof last->function);
}

void note_failure(struct record *record, struct driver_call *call)
{
    const struct event *const event = &call->event;
    CUfunction kernel = event->operation == OP_LAUNCH ? event->launch.kernel : event->kernel;
    describe_call(record, call, &latest.call);
    if (concerns_limits(call->status) && kernel)
        latest.call.limits = limits_of(record, kernel);
    latest.at_ms = monotonic_ms();
    latest.pid = process_identity()->pid;
    if (asks_for_work_or_memory(call) && call->status != CUDA_ERROR_DEINITIALIZED)
        keep_as_last(record, &latest.call);
    note_refused_allocation(record, call, latest.call.site);
    note_capture_refusal(record, &latest.call);
    if (event->operation == OP_END_CAPTURE &&
        call->status != CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD)
        note_capture_end(record, event->stream,
                         call->status == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    hearer(record, call, &latest.call);
}

static const struct record *current_record(void)
{
    return record_in_use();
}

static bool peek_failure(struct failed_call *failure)
{
    if (latest.pid != process_identity()->pid)
        return false;
    *failure = latest.call;
    failure->age_ms = (long)(monotonic_ms() - latest.at_ms);
    return true;
}

static bool take_failure(struct failed_call *failure)
{
    const bool has_one = peek_failure(failure);
    latest.pid = 0;
    return has_one;
}

static void describe(const void *caller, struct failed_call *call)
{
    struct record *const record = record_in_use();
    if (record && intercept_current_call())
        describe_call(record, intercept_current_call(), call);
    else
        *call = (struct failed_call){.site = record ? site_from(record, caller) : 0};
}

static void note_report(void)
{
    struct record *const record = record_in_use();
    if (record)
        record->last.is_unexplained = false;
}

const struct recorder recorder = {current_record, take_failure, peek_failure, describe,
                                  note_report};
