/* What is wrong with the pointers and the size that a call was given. */
#include "diagnose/rules/rules.h"

#include "diagnose/match/arrays.h"
#include "diagnose/phrases/buffers.h"
#include "diagnose/phrases/calls.h"

#include <inttypes.h>

bool rule_negative_size(const struct facts *facts, cucheck_report *report)
{
    const struct failed_call *const call = recorded_call(facts);
    const struct argument *const size = call ? find_argument(call, ARGUMENT_SIZE) : NULL;
    if (!size || (int64_t)size->value >= 0 ||
        (call->code != CUDA_ERROR_OUT_OF_MEMORY && call->code != CUDA_ERROR_INVALID_VALUE))
        return false;
    add_about_call(facts, report,
                   "the size is %" PRId64 ", a negative number that became a huge size_t",
                   (int64_t)size->value);
    report_add_hint(report, "look for an int that overflowed, or a subtraction the wrong way "
                            "round; compute sizes in size_t");
    return true;
}

/* The runtime's function that frees such a buffer. */
static const char *freer_of(enum object_kind kind)
{
    static const char *const freers[] = {
        [DEVICE_BUFFER] = "cudaFree",     [MANAGED_BUFFER] = "cudaFree",
        [PINNED_BUFFER] = "cudaFreeHost", [REGISTERED_BUFFER] = "cudaHostUnregister",
        [POOL_BUFFER] = "cudaFreeAsync",  [MAPPED_BUFFER] = "cuMemUnmap"};
    return kind < COUNT_OF(freers) ? freers[kind] : NULL;
}

static bool explain_free_of_live(const struct facts *facts, const struct failed_call *call,
                                 const struct location *place, cucheck_report *report)
{
    const char *const right = freer_of(place->buffer.kind);
    const char *const used = runtime_twin(call->function);
    if (place->address != place->buffer.start) {
        add_about_call(facts, report, "the pointer is not the start of a buffer: it is %s",
                       describe_place(place).text);
        report_add_hint(report, "keep the pointer that the allocation returned, and free that one");
    } else if (right && used && strcmp(right, used) != 0) {
        add_about_call(facts, report, "the pointer is %s", describe_place(place).text);
        report_add_hint(report, "that kind goes to %s, not to %s", right, used);
    } else {
        return false;
    }
    return true;
}

bool rule_bad_free(const struct facts *facts, cucheck_report *report)
{
    const struct failed_call *const call = recorded_call(facts);
    const struct argument *const pointer = call ? find_argument(call, ARGUMENT_POINTER) : NULL;
    if (!pointer || call->code != CUDA_ERROR_INVALID_VALUE || !calls(call, "cuMemFree"))
        return false;
    const struct location place = place_pointer(&facts->view, pointer->value, NOW);
    if (place.is == IN_LIVE_BUFFER || place.is == AT_BUFFERS_END) {
        if (!explain_free_of_live(facts, call, &place, report))
            return false;
    } else if (place.is == IN_ENDED_BUFFER) {
        const bool is_twice =
            place.address == place.buffer.start && place.buffer.ending == ENDED_BY_CALL;
        add_about_call(facts, report, "%sthe pointer is %s", is_twice ? "it is freed twice: " : "",
                       describe_place(&place).text);
        report_add_hint(report,
                        place.buffer.ending == ENDED_BY_CALL
                            ? "free it in one place only; a copy of an object that frees in its "
                              "destructor does this too"
                            : "the reset has freed it: free it before the reset, or not at all");
        const struct object below = find_buffer_ending_at(&facts->view, place.address, NOW);
        if (below.kind != NO_OBJECT)
            report_add_hint(report,
                            "it is also just past the end of %s: if it was advanced through "
                            "that one, free the pointer that the allocation returned",
                            name_buffer(&below).text);
    } else {
        add_about_call(facts, report, "the pointer is %s", describe_place(&place).text);
        if (is_on_host(&place))
            report_add_hint(report, "CUDA did not allocate it: memory from malloc goes to free, "
                                    "and from new to delete");
        else if (has_forgotten_buffers(facts->view.record))
            report_add_hint(report, "the record has dropped its oldest buffers, so it may be one "
                                    "that was freed long ago");
        return is_on_host(&place);
    }
    note_life(report, facts->view.record, &place.buffer);
    return true;
}

struct side {
    const char *name;
    enum argument_kind kind; /* ARGUMENT_NONE if the call has no such side */
    struct location place;
};

static struct side find_side(const struct facts *facts, const struct failed_call *call,
                             const char *name, const enum argument_kind kinds[3])
{
    for (size_t i = 0; i < 3; i++)
        if (find_argument(call, kinds[i]))
            return (struct side){
                name, kinds[i],
                place_pointer(&facts->view, find_argument(call, kinds[i])->value, NOW)};
    return (struct side){name, ARGUMENT_NONE, {0}};
}

static bool should_be_on_device(const struct side *side)
{
    return side->kind == ARGUMENT_DEVICE_TO || side->kind == ARGUMENT_DEVICE_FROM;
}

static bool should_be_on_host(const struct side *side)
{
    return side->kind == ARGUMENT_HOST_TO || side->kind == ARGUMENT_HOST_FROM;
}

/* Can the GPU reach it, while the CPU cannot? */
static bool is_device_only(const struct object *buffer)
{
    return buffer->kind == DEVICE_BUFFER || buffer->kind == POOL_BUFFER ||
           buffer->kind == GRAPH_BUFFER || buffer->kind == BORROWED_BUFFER ||
           buffer->kind == MOVED_ARRAY;
}

static bool is_swapped(const struct side *said_device, const struct side *said_host)
{
    return should_be_on_device(said_device) && is_on_host(&said_device->place) &&
           should_be_on_host(said_host) && said_host->place.is == IN_LIVE_BUFFER &&
           is_device_only(&said_host->place.buffer);
}

static uint64_t room_from(const struct location *place)
{
    return place->buffer.start + place->buffer.size - place->address;
}

static bool explain_side(const struct facts *facts, const struct side *side, uint64_t size,
                         cucheck_report *report)
{
    const struct record *const record = facts->view.record;
    const struct location narrowed = place_in_array(&facts->view, side->place);
    /* A freed array that is still mapped is not what the driver has refused. */
    const struct location *const place = narrowed.is_still_mapped ? &side->place : &narrowed;
    const uint64_t room = room_from(place);
    const bool is_bounded = (place->is == IN_LIVE_BUFFER || place->is == AT_BUFFERS_END) &&
                            side->place.buffer.kind != MAPPED_BUFFER &&
                            side->place.buffer.kind != BORROWED_BUFFER;
    if (is_bounded && size > room_from(&side->place)) {
        add_about_call(facts, report, "the %s is %s, so a size of %s goes %s past its end",
                       side->name, describe_place(place).text, exact_size(size).text,
                       exact_size(size - room).text);
        report_add_hint(report, "compare the size with the allocation's; both are in bytes");
        warn_if_segment(report, record, &place->buffer);
    } else if (should_be_on_device(side) && is_on_host(place)) {
        add_about_call(facts, report, "the %s should be device memory, but is %s", side->name,
                       describe_place(place).text);
        report_add_hint(
            report, "pass the pointer that cudaMalloc stored, not its address or the host's copy");
    } else if (place->is == IN_ENDED_BUFFER || place->is == AT_ZERO) {
        add_about_call(facts, report, "the %s is %s", side->name, describe_place(place).text);
        advise_on_pointer(report, record, place, NOW);
    } else {
        return false;
    }
    note_history(report, record, place, NOW);
    return true;
}

bool rule_bad_copy(const struct facts *facts, cucheck_report *report)
{
    static const enum argument_kind targets[] = {ARGUMENT_TO, ARGUMENT_DEVICE_TO, ARGUMENT_HOST_TO};
    static const enum argument_kind sources[] = {ARGUMENT_FROM, ARGUMENT_DEVICE_FROM,
                                                 ARGUMENT_HOST_FROM};
    const struct failed_call *const call = recorded_call(facts);
    if (!call || call->code != CUDA_ERROR_INVALID_VALUE)
        return false;
    const struct side to = find_side(facts, call, "destination", targets);
    const struct side from = find_side(facts, call, "source", sources);
    const struct argument *const size = find_argument(call, ARGUMENT_SIZE);
    if (!is_swapped(&to, &from) && !is_swapped(&from, &to))
        return explain_side(facts, &to, size ? size->value : 0, report) ||
               explain_side(facts, &from, size ? size->value : 0, report);
    const bool goes_to_host = is_swapped(&to, &from);
    add_about_call(
        facts, report,
        "the direction is the wrong way round: the destination is %s, and the source is %s",
        describe_place(&to.place).text, describe_place(&from.place).text);
    report_add_hint(
        report,
        "pass %s or cudaMemcpyDefault; or swap the pointers, since the destination comes first",
        goes_to_host ? "cudaMemcpyDeviceToHost" : "cudaMemcpyHostToDevice");
    note_life(report, facts->view.record, goes_to_host ? &from.place.buffer : &to.place.buffer);
    return true;
}

/* The guard's unmapped addresses stop the CPU too. */
static bool explain_miss_of_pinned(const struct facts *facts, cucheck_report *report)
{
    const struct record *const record = facts->view.record;
    const struct extent touched = {facts->crash->address, 1};
    const struct object near =
        record ? find_guarded_near(record, touched, NOW) : (struct object){0};
    if (near.kind != PINNED_BUFFER || distance_between(extent_of(&near), touched) == 0)
        return false;
    report_add_cause(report, "the CPU accessed %#" PRIx64 ", %s of %s", touched.start,
                     describe_miss(&near, touched.start).text, name_buffer(&near).text);
    note_life(report, record, &near);
    report_add_lead(report, "compare that buffer's size with the indices");
    return true;
}

bool rule_touched_by_host(const struct facts *facts, cucheck_report *report)
{
    if (!facts->crash)
        return false;
    if (explain_miss_of_pinned(facts, report))
        return true;
    const struct location place = place_pointer(&facts->view, facts->crash->address, NOW);
    const struct location narrowed = place_in_array(&facts->view, place);
    if (place.buffer.kind == NO_OBJECT)
        return false;
    report_add_cause(report, "the CPU accessed %#" PRIx64 ", which is %s", place.address,
                     describe_place(&narrowed).text);
    note_life(report, facts->view.record, &narrowed.buffer);
    if (place.is == IN_ENDED_BUFFER && !is_device_only(&place.buffer))
        advise_on_pointer(report, facts->view.record, &place, NOW);
    else if (is_device_only(&place.buffer) || place.buffer.kind == MAPPED_BUFFER)
        report_add_hint(report, "host code cannot use a device pointer: copy the data with "
                                "cudaMemcpy, or allocate it with cudaMallocManaged");
    else if (place.buffer.kind == MANAGED_BUFFER)
        report_add_lead(report, "on some systems the CPU may not touch managed memory while a "
                                "kernel runs: synchronise first");
    return true;
}
