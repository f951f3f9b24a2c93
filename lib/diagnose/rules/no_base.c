/* A fault whose address cannot be traced to one argument: what lies there, and what may lead
 * there. */
#include "diagnose/rules/access.h"

#include "diagnose/match/arrays.h"
#include "diagnose/match/fault_address.h"
#include "diagnose/phrases/buffers.h"
#include "diagnose/phrases/launches.h"
#include "diagnose/rules/guard.h"

#include <inttypes.h>

static bool comes_from_memory(const struct origins *origins)
{
    return origins->has_loaded && !origins->has_unknown && origins->count == 0;
}

/* Small buffers share a page, and the driver does not say where in it the access was. */
static bool covers(const struct object *buffer, struct extent fault)
{
    return buffer->start <= fault.start && fault.start + fault.size <= buffer->start + buffer->size;
}

/* What lies at the fault. `word` leads there, or is of no argument. */
struct target {
    struct pointer word;
    struct location place;
    bool is_certain;
};

static struct target find_target(const struct faulty_access *it)
{
    const struct arguments *const arguments = &it->match.arguments;
    const struct pointer word =
        it->match.are_certain ? word_leading_into(arguments, it->fault) : (struct pointer){0};
    const struct owner owner = find_owner(arguments, &word, it->fault);
    if (word.number && owner.doubt == OWNER_IS_CERTAIN && !it->thread)
        return (struct target){word, owner.place, owner.place.is != IN_LIVE_BUFFER};
    const struct location place = place_pointer(&it->facts->view, it->fault.start, NOW);
    const bool is_certain =
        place.is == IN_ENDED_BUFFER
            ? covers(&place.buffer, it->fault) && had_ended_at_fault(arguments, &place.buffer)
            : place.is != IN_LIVE_BUFFER;
    return (struct target){it->thread ? word : (struct pointer){0}, place, is_certain};
}

static void state_page(const struct faulty_access *it, const struct target *target)
{
    const struct page_fault *const page = &it->facts->dump.page_fault;
    char subject[280] = "; that address";
    if (target->word.number)
        FORMAT(subject, ", %s %s points%s; that pointer",
               target->place.address - page->start < page->size ? "where" : "in the buffer that",
               name_pointer(&it->match.arguments, &target->word).text,
               target->place.address - page->start < page->size ? "" : " into");
    report_add_cause(it->report, "the driver saw a %s in the page at %#" PRIx64 "%s is %s",
                     page->is_write ? "write" : "read", page->start, subject,
                     describe_place(&target->place).text);
}

static void advise_on_target(const struct faulty_access *it, const struct target *target)
{
    const struct location *const place = &target->place;
    const uint64_t moment = it->match.arguments.moment;
    note_history(it->report, it->record, place, moment);
    if (it->snapshot->access.kind != ACCESS_WRITE)
        suggest_pointer_mode(it->report, &target->word, place);
    if (target->word.number || comes_from_memory(&it->snapshot->origins) || place->is == AT_ZERO)
        advise_on_pointer(it->report, it->record, place, moment);
    else
        report_add_lead(it->report, "no argument was seen to point there: the kernel may have read "
                                    "its pointer from memory, or an index may have gone astray");
}

/* Returns true if it has said what is wrong with that memory. */
static bool explain_target(struct faulty_access *it)
{
    const struct target target = find_target(it);
    const struct location *const place = &target.place;
    const bool is_wrong =
        target.is_certain && !(it->record && is_on_host(place) && it->record->reads_host_memory);
    char rest[240] = "";
    if (is_wrong)
        FORMAT(rest, ", which is %s", describe_place(place).text);
    if (it->thread)
        state_toucher(it->report, it->facts->dump.fault, it->thread, it->action.text, rest);
    else if (is_wrong && it->record)
        state_page(it, &target);
    if (!is_wrong || !it->record)
        return false;
    if (place->is == IN_UNKNOWN || place->is == AT_BUFFERS_END) {
        suggest_buffer_below(it->report, it->record, place->address, it->match.arguments.moment);
        return false;
    }
    advise_on_target(it, &target);
    it->base = target.word;
    return true;
}

static bool explain_guarded(const struct faulty_access *it)
{
    const struct arguments *const arguments = it->match.are_certain ? &it->match.arguments : NULL;
    struct object near = find_guarded_owner(&it->facts->view, it->fault, arguments);
    char rest[480];
    if (near.kind == NO_OBJECT)
        return false;
    if (!it->thread) {
        const bool is_explained = explain_guarded_page(it->facts, arguments, &near, it->report);
        if (is_explained)
            advise_on_guarded_page(it->facts, arguments, &near, it->report);
        return is_explained;
    }
    /* An index that has gone far astray may land beside any buffer. */
    const uint64_t distance = distance_between(extent_of(&near), it->fault);
    if (!distance || (distance > NEXT_TO_BUFFER && !pointer_into(arguments, &near).number))
        return false;
    state_toucher(it->report, it->facts->dump.fault, it->thread, it->action.text,
                  FORMAT(rest, ", %s of %s", describe_miss(&near, it->fault.start).text,
                         name_buffer(&near).text));
    note_guarded_life(it->report, it->record, &near, arguments);
    report_add_lead(it->report, "compare that buffer's size with the indices");
    return true;
}

static bool blame_device_heap(const struct faulty_access *it)
{
    const uint64_t limit = it->match.has_run ? it->match.run.context->heap_limit : 0;
    const bool may_be_null =
        it->fault.size ? it->fault.start < NEAR_NULL
                       : !it->snapshot->toucher_count && it->snapshot->origins.has_returned;
    if (!it->snapshot->calls_malloc || !may_be_null)
        return false;
    if (it->thread)
        state_toucher(it->report, it->facts->dump.fault, it->thread, it->action.text,
                      it->thread->address ? ", which is close to null" : ", which is null");
    report_add_lead(it->report,
                    "the kernel calls malloc, which returns null once the device's heap%s%s is "
                    "used up: check its result, and raise cudaLimitMallocHeapSize with "
                    "cudaDeviceSetLimit before the first launch",
                    limit ? " of " : "", limit ? exact_size(limit).text : "");
    return true;
}

static bool suggest_origin(const struct faulty_access *it)
{
    const struct arguments *const arguments = &it->match.arguments;
    const struct pointer nearest = find_nearest_origin(it->facts, arguments, it->fault);
    const struct owner owner = find_owner(arguments, &nearest, it->fault);
    const struct object *const buffer = &owner.place.buffer;
    if (!nearest.number || owner.doubt != OWNER_IS_CERTAIN ||
        distance_between(extent_of(buffer), it->fault) == 0)
        return false;
    report_add_lead(it->report,
                    "the address may come from %s: the fault lies %s of %s, which that points into",
                    name_pointer(arguments, &nearest).text,
                    describe_miss(buffer, it->fault.start).text, name_buffer(buffer).text);
    return true;
}

/* Where the fault's address is known, a bad pointer far from it is beside the point. */
static bool suggest_bad_pointer(struct faulty_access *it)
{
    const struct arguments *const arguments = &it->match.arguments;
    struct pointer worst = worst_pointer(arguments);
    const struct owner owner = find_owner(arguments, &worst, it->fault);
    worst.place = owner.place;
    const enum doubt doubt = worst.number ? doubt_about(arguments, &worst) : NO_DOUBT;
    if (doubt == NO_DOUBT || owner.doubt == OWNER_MAY_BE_NEIGHBOUR ||
        (it->fault.size &&
         (worst.place.is == IN_ENDED_BUFFER ||
          distance_between((struct extent){worst.place.address, 1}, it->fault) > UINT32_MAX)))
        return false;
    report_add_lead(it->report, "%s %s %s, and the kernel may have used it",
                    name_pointer(arguments, &worst).text, worst.is_declared ? "is" : "looks like",
                    describe_place(&worst.place).text);
    note_history(it->report, it->record, &worst.place, arguments->moment);
    it->base = worst;
    if (doubt >= LOOKS_BAD)
        advise_on_pointer(it->report, it->record, &worst.place, arguments->moment);
    return doubt >= LOOKS_BAD;
}

bool explain_without_base(struct faulty_access *it)
{
    const bool is_loaded = comes_from_memory(&it->snapshot->origins);
    if (!it->thread && it->snapshot->access.kind != NO_ACCESS &&
        (it->record || !it->snapshot->toucher_count))
        report_add_cause(it->report, "the instruction %s", it->action.text);
    if (blame_device_heap(it))
        return true;
    const bool is_from_slack =
        suspect_read_of_slack(&it->match.arguments, &it->base, it->fault, it->report);
    if (!is_from_slack && explain_guarded(it))
        return true;
    const bool knows_target = it->fault.size && explain_target(it);
    if (is_loaded)
        report_add_lead(it->report,
                        "the address comes from a pointer that the kernel read from memory: check "
                        "that the pointers in its tables and structs are the GPU's, and alive");
    if (is_from_slack || is_loaded || knows_target)
        return true;
    return !suggest_origin(it) && suggest_bad_pointer(it);
}
