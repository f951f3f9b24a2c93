/* A fault whose address is known to come from one argument. */
#include "diagnose/rules/access.h"

#include "diagnose/match/arrays.h"
#include "diagnose/match/callers.h"
#include "diagnose/phrases/buffers.h"
#include "diagnose/phrases/launches.h"
#include "diagnose/rules/guard.h"

#include <inttypes.h>

static struct phrase name_base(const struct faulty_access *it)
{
    return name_pointer(&it->match.arguments, &it->base);
}

static bool has_own_buffer(const struct owner *owner)
{
    return owner->doubt == OWNER_IS_CERTAIN && owner->place.buffer.kind != BORROWED_BUFFER &&
           (owner->place.is == IN_LIVE_BUFFER || owner->place.is == AT_BUFFERS_END);
}

static bool is_fault_in(const struct faulty_access *it, const struct object *buffer)
{
    return it->fault.size && distance_between(extent_of(buffer), it->fault) == 0;
}

/* An argument that may be another launch's is no cause. */
static void state_base(const struct faulty_access *it, const struct owner *owner)
{
    const bool is_placed =
        owner->doubt == OWNER_IS_CERTAIN && (it->record || owner->place.is == AT_ZERO);
    char words[640];
    FORMAT(words, "it %s through %s%s%s", it->action.text, name_base(it).text,
           is_placed ? ", which is " : "", is_placed ? describe_place(&owner->place).text : "");
    if (it->match.are_certain)
        report_add_cause(it->report, "%s", words);
    else
        report_add_lead(it->report, "if it was the launch that is shown, %s", words);
}

static void state_access(const struct faulty_access *it, const struct owner *owner)
{
    const struct object *const own = &owner->place.buffer;
    const bool has_missed = it->thread && !is_misaligned(it) && it->match.are_certain &&
                            has_own_buffer(owner) && !is_fault_in(it, own);
    char rest[640] = "";
    if (has_missed)
        FORMAT(rest, ", %s of %s, which %s points into",
               describe_miss(own, it->thread->address).text, name_buffer(own).text,
               name_base(it).text);
    if (it->thread && !is_misaligned(it))
        state_toucher(it->report, it->facts->dump.fault, it->thread, it->action.text, rest);
    if (!has_missed)
        state_base(it, owner);
}

/* A compiler joins neighbouring elements into one wide access, so that is only the last resort. */
static unsigned element_size(const struct faulty_access *it)
{
    enum { WIDEST_NUMBER = 8 };
    const size_t index = it->base.number - 1;
    const unsigned of_triton = it->facts->dump.element_sizes[index];
    const unsigned declared =
        of_triton ? of_triton : it->match.arguments.signature.pointees[index].size;
    if (declared && !it->base.is_member)
        return declared;
    return it->snapshot->access.size > WIDEST_NUMBER ? 1 : it->snapshot->access.size;
}

static void advise_on_index(const struct faulty_access *it, const struct location *base)
{
    const unsigned size = element_size(it);
    const uint64_t room = base->buffer.start + base->buffer.size - base->address;
    const uint64_t elements = size ? room / size : 0;
    if (it->thread && size)
        report_add_lead(it->report,
                        "counted in %u-byte elements from %s, that is index %" PRId64
                        ", and there is room for %" PRIu64 ": check the index and its bound",
                        size, name_base(it).text,
                        (int64_t)(it->thread->address - base->address) / size, elements);
    else if (size)
        report_add_lead(
            it->report,
            "so the index is probably out of bounds: from %s on, there is room for %" PRIu64
            " elements of %s",
            name_base(it).text, elements, exact_size(size).text);
    else
        report_add_lead(it->report, "so the index is probably out of bounds");
    if (elements > INT32_MAX && (!it->fault.size || it->fault.start < base->address))
        report_add_lead(it->report,
                        "a 32-bit index overflows in a buffer this large: compute it in size_t");
    if (base->buffer.kind == MAPPED_BUFFER)
        report_add_hint(it->report, "the buffer may go on in other mapped ranges");
}

static void advise_on_access_rights(const struct faulty_access *it, const struct object *buffer)
{
    const struct recorded_context *const own =
        &it->record->contexts[buffer->context % MAX_RECORDED_CONTEXTS];
    const bool is_foreign = it->match.has_run && buffer->context &&
                            it->match.run.context != it->record->contexts &&
                            it->match.run.context != own;
    report_add_lead(
        it->report, "the fault lies inside that buffer, %s",
        buffer->kind == MAPPED_BUFFER ? "so this GPU may lack access to it: call cuMemSetAccess"
        : is_foreign ? "which another context allocated: launch with that one current, or "
                       "enable peer access to it"
                     : "so the kernel may lack access to it, as to another GPU's memory or to "
                       "memory that is registered as read-only");
}

static void explain_own_buffer(const struct faulty_access *it, const struct owner *owner)
{
    const struct object *const own = &owner->place.buffer;
    const bool is_inside = is_fault_in(it, own) && owner->place.is == IN_LIVE_BUFFER;
    struct object missed;
    if (suspect_read_of_slack(&it->match.arguments, &it->base, it->fault, it->report))
        return;
    /* The driver knows the page where the registers have lost the address. */
    const bool has_only_page = it->fault.size && !it->thread;
    const struct arguments *const certain = it->match.are_certain ? &it->match.arguments : NULL;
    const struct object near = find_guarded_owner(&it->facts->view, it->fault, certain);
    if (has_only_page && near.start == own->start && near.size == own->size)
        explain_guarded_page(it->facts, certain, &missed, it->report);
    else if (has_only_page && certain && !is_fault_in(it, own))
        report_add_lead(it->report, "the page that faulted begins %s of that buffer",
                        describe_miss(own, it->fault.start).text);
    if (is_inside)
        advise_on_access_rights(it, own);
    else
        advise_on_index(it, &owner->place);
    /* cudaFree waits for the kernel, and a framework frees in the order of its stream. */
    const bool may_matter = is_inside || (!it->fault.size && !cache_at(it->record, own->born_site));
    if (had_ended(own, NOW) && own->ending != ENDED_UNSEEN && may_matter &&
        !(owner->was_alive_at_launch && own->kind == DEVICE_BUFFER))
        report_add_lead(
            it->report, "that buffer was %s %s", ending_of(own),
            owner->was_alive_at_launch
                ? "after the launch, perhaps while the kernel still ran"
                : "at some time, and the record cannot tell whether before this launch");
}

static uint64_t distance_from_base(const struct faulty_access *it)
{
    return it->fault.size ? distance_between((struct extent){it->base.place.address, 1}, it->fault)
                          : 0;
}

/* A pointer that was wrong to begin with faults close to where it points. One that the record does
 * not know may be right, as from a kernel's malloc. */
static bool is_far_from_base(const struct faulty_access *it)
{
    return it->record && distance_from_base(it) > UINT32_MAX;
}

static void advise_on_distance(const struct faulty_access *it)
{
    report_add_lead(it->report, "the fault lies about %s %s %s: check the index and its bound",
                    format_size(distance_from_base(it)).text,
                    it->fault.start < it->base.place.address ? "below" : "above",
                    name_base(it).text);
}

static void explain_doubtful_buffer(const struct faulty_access *it, const struct location *place)
{
    if (suspect_read_of_slack(&it->match.arguments, &it->base, it->fault, it->report))
        return;
    if (place->is == IN_ENDED_BUFFER && !place->is_still_mapped &&
        (!it->fault.size || is_fault_in(it, &place->buffer)))
        advise_on_pointer(it->report, it->record, place, it->match.arguments.moment);
    else if (distance_from_base(it))
        advise_on_distance(it);
    else
        report_add_hint(it->report, "check the index and its bound");
}

bool explain_through_base(const struct faulty_access *it)
{
    const struct arguments *const arguments = &it->match.arguments;
    const struct owner owner =
        find_owner(arguments, &it->base, is_misaligned(it) ? (struct extent){0} : it->fault);
    struct pointer base = it->base;
    base.place = owner.place;
    const bool is_bad =
        doubt_about(arguments, &base) != NO_DOUBT || (it->record && owner.place.is == IN_UNKNOWN);
    state_access(it, &owner);
    if (owner.doubt == OWNER_IS_CERTAIN)
        note_history(it->report, it->record, &owner.place, arguments->moment);
    else
        explain_owner_doubt(it->report, it->record, name_base(it).text, &owner);
    if (is_misaligned(it))
        return false;
    if (owner.doubt != OWNER_IS_CERTAIN)
        explain_doubtful_buffer(it, &owner.place);
    else if (owner.place.is == IN_UNKNOWN && is_far_from_base(it))
        advise_on_distance(it);
    else if (is_bad && owner.was_alive_at_launch)
        report_add_lead(
            it->report,
            "it was freed after the launch: make the stream that frees it wait for the kernel's");
    else if (is_bad)
        advise_on_pointer(it->report, it->record, &owner.place, arguments->moment);
    else if (has_own_buffer(&owner))
        explain_own_buffer(it, &owner);
    if (owner.place.buffer.kind != NO_OBJECT)
        warn_if_segment(it->report, it->record, &owner.place.buffer);
    return is_bad || has_own_buffer(&owner) || owner.doubt != OWNER_IS_CERTAIN;
}
