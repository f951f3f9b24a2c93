#include "agent/inject/places.h"

#include "agent/link/notices.h"
#include "agent/record/writing.h"
#include "os/output.h"
#include "util/hash.h"

/* What the record's cache is asked. */
enum { KIND_OF_HOOK = 'K', INDEX_OF_PLACE = 'P', IS_REQUESTED = 'R' };

/* CALL_KIND_COUNT if it cannot be made to fail. */
static enum call_kind kind_of_hook(struct record *record, const struct hooked_function *hooked)
{
    const uint64_t key = hash_number(KIND_OF_HOOK, (uintptr_t)hooked);
    uint32_t kind = 0;
    if (!cache_find(record, key, &kind)) {
        const struct fallible *const function = find_caller_of(hooked->name);
        kind = function ? function->kind : CALL_KIND_COUNT;
        cache_put(record, key, kind);
    }
    return (enum call_kind)kind;
}

static uint64_t key_of(uint64_t question, uint32_t site, const char *function)
{
    return hash_string(hash_number(hash_number(0, question), site), function);
}

/* Two threads may both add one place. The calls are then counted in two entries. */
struct counted_place *place_of_call(struct record *record, const struct driver_call *call)
{
    struct injection *const injection = &record->injection;
    const enum call_kind kind = kind_of_hook(record, call->hooked);
    if (kind == CALL_KIND_COUNT)
        return NULL;
    const uint32_t site = site_of_call(record, call);
    const uint64_t key = key_of(INDEX_OF_PLACE, site, call->hooked->name);
    uint32_t index = 0;
    if (cache_find(record, key, &index))
        return &injection->places[index];
    index = injection->place_count++;
    if (index == MAX_CALL_PLACES)
        print_warning("only calls from the first %d stacks can be made to fail", MAX_CALL_PLACES);
    if (index >= MAX_CALL_PLACES)
        return NULL;
    struct counted_place *const place = &injection->places[index];
    place->at.site = site;
    place->kind = (uint8_t)kind;
    memcpy(place->at.function, call->hooked->name, sizeof place->at.function);
    cache_put(record, key, index);
    return place;
}

/* The agent reads no debug information, so it asks whoever reports for it. */
bool is_place_requested(struct record *record, const struct counted_place *place,
                        const struct fail_request *request)
{
    if (!(request->kinds & 1U << place->kind))
        return false;
    const uint64_t key = key_of(IS_REQUESTED, place->at.site, place->at.function);
    uint32_t is_requested = 0;
    if (cache_find(record, key, &is_requested))
        return is_requested;
    if (request->function || request->position_count) {
        struct fault_notice notice = new_notice(NOTICE_CANDIDATE);
        notice.call = place->at;
        is_requested = ask_reporter(&notice);
    } else {
        is_requested = requests_function(request, place->at.function, NULL);
    }
    cache_put(record, key, is_requested);
    return is_requested;
}
