#include "diagnose/phrases/buffers.h"

#include "diagnose/match/callers.h"

#include <inttypes.h>

static void note_site(cucheck_report *report, const struct record *record, const char *label,
                      uint32_t site)
{
    if (site)
        report_add_saved_note(report, label, "", site_in(record, site));
}

void note_briefly(cucheck_report *report, const char *label, const char *text,
                  struct saved_stack stack)
{
    struct trail *const trail = report_add_saved_note(report, label, text, stack);
    if (trail)
        trail->is_brief = true;
}

void note_life(cucheck_report *report, const struct record *record, const struct object *object)
{
    note_site(report, record, is_handle(object->kind) ? "created" : "allocated", object->born_site);
    if (object->ending != NOT_ENDED)
        note_site(report, record,
                  object->ending == ENDED_WITH_CONTEXT ? "reset" : ending_of(object),
                  object->ended_site);
}

bool note_users_of_place(cucheck_report *report, const struct record *record,
                         const struct object *latest, uint64_t since)
{
    const bool takes_turns = latest->kind == MOVED_ARRAY || latest->kind == POOL_BUFFER;
    const struct place_users users =
        takes_turns ? find_users_of_place(record, latest, since) : (struct place_users){0};
    if (users.count < 2)
        return false;
    for (size_t i = 0; i < users.count; i++)
        note_briefly(report, "possibly", "allocated at", site_in(record, users.sites[i]));
    report_add_lead(report, "several buffers of that size have had its place in turn, and the "
                            "guard cannot tell which of them it was");
    return true;
}

void note_history(cucheck_report *report, const struct record *record, const struct location *place,
                  uint64_t moment)
{
    const struct object *const refusal =
        record && place->is == AT_ZERO ? find_refusal(record, moment) : NULL;
    char text[240];
    if (refusal)
        report_add_saved_note(
            report, "failed",
            FORMAT(text, "an earlier allocation, of %s", exact_size(refusal->size).text),
            site_in(record, refusal->born_site));
    else if (place->is == IN_ENDED_BUFFER)
        note_life(report, record, &place->buffer);
    else if (place->buffer.kind != NO_OBJECT)
        note_site(report, record, "allocated", place->buffer.born_site);
    if (place->released_site)
        note_briefly(report, "released", "the cache gave its memory back to the driver at",
                     site_in(record, place->released_site));
}

void suggest_buffer_below(cucheck_report *report, const struct record *record, uint64_t address,
                          uint64_t moment)
{
    const struct object below = find_buffer_below(record, address, moment);
    if (below.kind == NO_OBJECT)
        return;
    report_add_lead(report,
                    "%#" PRIx64 " is %s of %s: if it was computed from that buffer, the buffer is "
                    "too small or the offset too large",
                    address, describe_miss(&below, address).text, name_buffer(&below).text);
    note_site(report, record, "nearest", below.born_site);
}

static void add_hint_once(cucheck_report *report, const char *hint)
{
    for (size_t i = 0; i < report->hints.count; i++)
        if (strcmp(report->hints.items[i].text, hint) == 0)
            return;
    report_add_hint(report, "%s", hint);
}

static void advise_on_stale_capture(cucheck_report *report, const struct object *array)
{
    char hint[400];
    add_hint_once(report,
                  FORMAT(hint,
                         "the graph was captured with %s that has been freed since, and "
                         "still uses its address: keep it alive, and copy new values into it",
                         name_buffer(array).text));
}

void advise_on_pointer(cucheck_report *report, const struct record *record,
                       const struct location *place, uint64_t moment)
{
    if (place->is == IN_UNKNOWN)
        suggest_buffer_below(report, record, place->address, moment);
    if (place->is == AT_ZERO && record && find_refusal(record, moment))
        report_add_lead(report, "an allocation had failed, which leaves its pointer null: check "
                                "the status of that one");
    else if (place->is == AT_ZERO)
        report_add_hint(report, "look for where that pointer should have been allocated or set");
    else if (place->is == IN_HOST_FILE)
        report_add_hint(
            report,
            "the GPU cannot reach that memory: copy the data to a buffer from cudaMalloc and pass "
            "that; a __device__ variable's address comes from cudaGetSymbolAddress");
    else if (is_on_host(place))
        report_add_hint(report, "the GPU cannot reach that memory: copy the data to a buffer from "
                                "cudaMalloc and pass that, or allocate it with cudaMallocManaged");
    else if (place->is == IN_UNKNOWN && has_forgotten_buffers(record))
        report_add_hint(
            report,
            "the record has dropped its oldest buffers, so it may be one that was freed long ago");
    else if (place->is == IN_UNKNOWN)
        report_add_hint(report, "that pointer may never have been set, have been moved too far, or "
                                "be host memory that has been freed");
    else if (place->is_stale_in_graph)
        advise_on_stale_capture(report, &place->buffer);
    else if (place->buffer.ending == ENDED_WITH_CONTEXT)
        report_add_hint(report, "allocate it anew after the reset, or drop the reset");
    else
        report_add_hint(report,
                        "free it only after its last use, or pass the buffer that replaced it");
}

void suggest_pointer_mode(cucheck_report *report, const struct pointer *word,
                          const struct location *place)
{
    if (is_on_host(place) && word->is_member)
        report_add_lead(report, "if that is a scalar for a library, such as cuBLAS's alpha, check "
                                "the pointer mode of its handle");
}

bool warn_of_cache(cucheck_report *report, const struct record *record, uint32_t site)
{
    const struct cache *const cache = cache_at(record, site);
    char warning[320];
    if (!cache || record->follows_cache[cache->framework])
        return false;
    add_hint_once(report, FORMAT(warning,
                                 "%s's cache may hold many arrays in one buffer, and reuse it: "
                                 "the record cannot see their own bounds and lives%s%s",
                                 cache->owner,
                                 cache->framework ? ", since it does not know this version" : "",
                                 cache->remedy));
    return true;
}

/* A framework that uses the driver's pool has no cache of its own. */
void warn_if_segment(cucheck_report *report, const struct record *record,
                     const struct object *buffer)
{
    if (buffer->kind != POOL_BUFFER)
        warn_of_cache(report, record, buffer->born_site);
}

void suggest_stale_capture(cucheck_report *report, const struct arguments *arguments)
{
    for (struct pointer each = {0}; arguments->captured && next_pointer(arguments, &each);) {
        const struct owner owner = find_owner(arguments, &each, (struct extent){0});
        if (owner.place.is_stale_in_graph) {
            advise_on_stale_capture(report, &owner.place.buffer);
            return;
        }
    }
}

static void list_owners(struct text *text, const struct owner *owner)
{
    for (size_t i = 0; i < owner->candidate_count; i++)
        text_printf(text, "%s%s", i ? ", or " : "", name_buffer(&owner->candidates[i]).text);
}

void explain_owner_doubt(cucheck_report *report, const struct record *record, const char *pointer,
                         const struct owner *owner)
{
    const struct location *const place = &owner->place;
    char list[640];
    struct text text = text_in(list, sizeof list);
    if (owner->doubt == OWNER_MAY_BE_NEIGHBOUR) {
        const struct object *const neighbour = &owner->candidates[0];
        const bool has_place = place->buffer.kind != NO_OBJECT;
        report_add_lead(report, "%s is %s of %s, and may belong to that one%s%s", pointer,
                        describe_miss(neighbour, place->address).text, name_buffer(neighbour).text,
                        has_place ? ", though it is also " : "",
                        has_place ? describe_place(place).text : "");
    } else if (owner->doubt == OWNER_VARIES && place->is != IN_ENDED_BUFFER) {
        list_owners(&text, owner);
        report_add_lead(report,
                        "several buffers have had that address, and the record cannot tell which "
                        "%s was in: %s%s",
                        pointer, list, owner->has_more ? ", or another" : "");
    } else {
        report_add_lead(report, "%s may be %s%s", pointer, describe_place(place).text,
                        owner->doubt == OWNER_VARIES
                            ? ", unless an earlier launch with that pointer was the one"
                            : ", but the fault was not seen to lie in that buffer");
        note_life(report, record, &place->buffer);
        return;
    }
    for (size_t i = 0; i < owner->candidate_count; i++)
        note_briefly(report, "possibly",
                     FORMAT(list, "%s, allocated at", name_buffer(&owner->candidates[i]).text),
                     site_in(record, owner->candidates[i].born_site));
}
