#include "diagnose/match/arrays.h"

#include "diagnose/match/allocation_site.h"
#include "diagnose/match/candidates.h"

static struct object with_exact_size(struct object array)
{
    array.size = array.mark;
    return array;
}

/* The memory of such an array stays its graph's after a free, for as long as the pool lasts. */
static bool is_of_graph(const struct record_view *view, const struct object *array)
{
    return array->is_captured || read_allocation_site(view->record, array->born_site).is_for_graphs;
}

/* The latest to have held the address by that moment, or NULL. */
static const struct object *find_array(const struct record_view *view, const struct location *place,
                                       uint64_t moment)
{
    const bool is_in_buffer = place->is == IN_LIVE_BUFFER || place->is == IN_ENDED_BUFFER;
    if (!is_in_buffer || !view->record->has_arrays)
        return NULL;
    const struct buffer_filter filter = {
        .overlaps = {place->address, 1}, .born_by = moment, .of_arrays = true};
    const struct object *const array = find_buffer(view, filter);
    if (!array || place->address - array->start > array->mark)
        return NULL;
    const bool may_have_successor = had_ended(array, moment) && view->record->has_lost_objects;
    return may_have_successor ? NULL : array;
}

/* Else the buffer has taken the address of the one that the array was in. */
static bool lies_in(const struct object *array, const struct location *place)
{
    return array->serial > place->buffer.serial;
}

/* A framework frees in the order of its stream, so a free after the launch is no mistake. */
static struct location in_live_array(const struct location *place, const struct object *array)
{
    struct location narrowed = {.is = place->address - array->start < array->mark ? IN_LIVE_BUFFER
                                                                                  : AT_BUFFERS_END,
                                .address = place->address,
                                .buffer = with_exact_size(*array)};
    narrowed.buffer.ending = NOT_ENDED;
    return narrowed;
}

static struct location in_freed_array(const struct location *place, const struct object *array)
{
    const bool is_mapped = place->is == IN_LIVE_BUFFER;
    return (struct location){
        .is = IN_ENDED_BUFFER,
        .address = place->address,
        .buffer = with_exact_size(*array),
        .is_still_mapped = is_mapped,
        .released_site = !is_mapped && lies_in(array, place) ? place->buffer.ended_site : 0};
}

struct location place_in_array(const struct record_view *view, struct location place)
{
    const struct object *const array = find_array(view, &place, NOW);
    if (!array || !lies_in(array, &place))
        return place;
    if (had_ended(array, NOW))
        return is_of_graph(view, array) ? place : in_freed_array(&place, array);
    return place.is == IN_LIVE_BUFFER ? in_live_array(&place, array) : place;
}

/* A graph holds the pointers that it was captured with, whatever has become of their arrays. */
static void narrow_for_graph(struct owner *owner, const struct arguments *arguments)
{
    const struct location place = owner->place;
    const uint64_t moment = arguments->captured - 1;
    const struct object *const array = find_array(arguments->view, &place, moment);
    if (!array || had_ended(array, moment))
        return;
    const bool is_mapped = place.is == IN_LIVE_BUFFER;
    const bool is_stale = had_ended(array, arguments->moment);
    if (is_mapped && lies_in(array, &place) && (!is_stale || is_of_graph(arguments->view, array))) {
        *owner = (struct owner){.place = in_live_array(&place, array)};
    } else if (had_ended(array, NOW) && (is_mapped || owner->doubt != OWNER_VARIES)) {
        owner->place = in_freed_array(&place, array);
        owner->place.is_stale_in_graph = is_stale;
        owner->was_alive_at_launch = !is_stale;
        owner->doubt = is_mapped ? OWNER_MAY_BE_UNRELATED : owner->doubt;
    }
}

static void narrow_for_launch(struct owner *owner, const struct arguments *arguments)
{
    const struct location place = owner->place;
    const struct object *const array = find_array(arguments->view, &place, arguments->moment);
    if (!array || !lies_in(array, &place))
        return;
    const bool had_been_freed = had_ended(array, arguments->moment);
    /* A graph's arrays take turns at an address, and only a capture's moment tells them apart. */
    if ((had_been_freed || arguments->is_node) && is_of_graph(arguments->view, array))
        return;
    if (place.is == IN_ENDED_BUFFER) {
        owner->place = had_ended(array, NOW) ? in_freed_array(&place, array) : place;
        return;
    }
    *owner = (struct owner){.place = had_been_freed ? in_freed_array(&place, array)
                                                    : in_live_array(&place, array)};
    find_candidates(owner, arguments, true);
    for (size_t i = 0; i < owner->candidate_count; i++)
        owner->candidates[i] = with_exact_size(owner->candidates[i]);
    if (owner->has_more || owner->candidate_count > (had_been_freed ? 0 : 1))
        owner->doubt = OWNER_VARIES;
    else if (had_been_freed)
        owner->doubt = OWNER_MAY_BE_UNRELATED;
}

void narrow_to_array(struct owner *owner, const struct arguments *arguments)
{
    if (arguments->captured)
        narrow_for_graph(owner, arguments);
    else
        narrow_for_launch(owner, arguments);
}

struct object find_guarded_owner(const struct record_view *view, struct extent fault,
                                 const struct arguments *arguments)
{
    const uint64_t moment = arguments ? arguments->moment : NOW;
    const struct object near =
        view->record ? find_guarded_near(view->record, fault, moment) : (struct object){0};
    if (!near.cache || near.kind == MOVED_ARRAY || !distance_between(extent_of(&near), fault))
        return near;
    const struct location edge = {.is = IN_LIVE_BUFFER,
                                  .address = fault.start < near.start ? near.start
                                                                      : near.start + near.size - 1,
                                  .buffer = near};
    const struct object *const array = find_array(view, &edge, moment);
    return array && lies_in(array, &edge) && !had_ended(array, moment)
               ? in_live_array(&edge, array).buffer
               : near;
}
