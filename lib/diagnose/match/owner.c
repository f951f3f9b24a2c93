#include "diagnose/match/owner.h"

#include "diagnose/match/arrays.h"
#include "diagnose/match/candidates.h"

/* How far outside its array a pointer may rightly lie, as for indices that count from 1. */
enum { MOST_STRAY = 4096 };

void add_period(struct launch_times *times, struct period period)
{
    struct period *const earliest = times->count ? &times->each[times->count - 1] : NULL;
    if (earliest && (period.last + 1 >= earliest->first || times->count == MAX_PERIODS))
        earliest->first = period.first;
    else
        times->each[times->count++] = period;
}

uint64_t earliest_moment(const struct arguments *arguments)
{
    return period_at(arguments, count_periods(arguments) - 1).first;
}

/* A buffer that is alive faults too: for another context, or if it is mapped with no access. */
bool had_ended_at_fault(const struct arguments *arguments, const struct object *buffer)
{
    enum { ONE_CONTEXT = 2 };
    return had_ended(buffer, earliest_moment(arguments)) ||
           (had_ended(buffer, NOW) && buffer->ending != ENDED_UNSEEN &&
            buffer->kind != MAPPED_BUFFER && arguments->view->record->context_count <= ONE_CONTEXT);
}

static struct object find_buffer_above(const struct arguments *arguments,
                                       const struct location *place)
{
    const bool is_alive = place->is == IN_LIVE_BUFFER || place->is == AT_BUFFERS_END;
    /* Inside a live buffer, the other one's start must be nearer than its own. */
    const uint64_t offset = place->address - place->buffer.start;
    const uint64_t reach = is_alive && offset <= MOST_STRAY ? offset : MOST_STRAY + 1;
    const uint64_t from = is_alive ? place->buffer.start + place->buffer.size : place->address;
    struct object nearest = {0};
    for (uint64_t limit = place->address + reach; limit > from; limit = nearest.start) {
        const struct object *const each =
            find_buffer(arguments->view, alive_during((struct extent){from, limit - from},
                                                      arguments->moment, arguments->moment));
        if (!each || each->start <= place->address || each->start >= limit)
            break;
        nearest = *each;
    }
    return nearest;
}

static bool has_nearer_buffer_below(const struct arguments *arguments, uint64_t address,
                                    const struct object *above)
{
    const uint64_t gap = above->start - address;
    return find_buffer(arguments->view, alive_during((struct extent){address - gap, gap},
                                                     arguments->moment, arguments->moment));
}

/* A pointer to an array's end is used with indices below it, and one before its start with those
 * above. */
static struct object find_neighbour(const struct arguments *arguments, const struct location *place,
                                    struct extent fault)
{
    static const struct object none;
    const struct object *const own = &place->buffer;
    const uint64_t offset = place->address - own->start;
    const bool is_fault_below = fault.size && fault.start + fault.size <= place->address;
    const bool is_fault_inside = fault.size && distance_between(extent_of(own), fault) == 0;
    if (arguments->is_copy || is_on_host(place) || (place->is == AT_BUFFERS_END && is_fault_below))
        return none;
    if (offset <= MOST_STRAY && offset <= own->size / 2)
        return !is_fault_inside && (is_fault_below || place->is == IN_ENDED_BUFFER)
                   ? find_buffer_ending_at(arguments->view, own->start, arguments->moment)
                   : none;
    const struct object above = find_buffer_above(arguments, place);
    return place->is == IN_UNKNOWN && above.kind != NO_OBJECT &&
                   has_nearer_buffer_below(arguments, place->address, &above)
               ? none
               : above;
}

/* Memory that the record does not see, such as the device's heap, takes freed addresses too. */
static bool is_tied_to_fault(const struct location *place, struct extent fault)
{
    return fault.size ? distance_between(extent_of(&place->buffer), fault) <= 1
                      : place->address == place->buffer.start;
}

struct owner find_owner(const struct arguments *arguments, const struct pointer *pointer,
                        struct extent fault)
{
    struct owner owner = {.place = pointer->place};
    struct location *const place = &owner.place;
    if (!arguments->view->record || !pointer->number || place->is == AT_ZERO)
        return owner;
    find_candidates(&owner, arguments, false);
    /* With no launch to go by, a pointer is taken to have been good if it could have been. */
    const bool has_launch = arguments->moment != NOW;
    if (owner.candidate_count && place->is != IN_LIVE_BUFFER &&
        !(has_launch && place->is == IN_ENDED_BUFFER))
        *place = (struct location){
            .is = IN_LIVE_BUFFER, .address = place->address, .buffer = owner.candidates[0]};
    if (owner.candidate_count && place->is == IN_ENDED_BUFFER)
        add_candidate(&owner, &place->buffer);
    owner.was_alive_at_launch =
        place->is == IN_LIVE_BUFFER && !had_ended(&place->buffer, period_at(arguments, 0).last);

    const bool is_fault_in_ended = fault.size && place->buffer.kind != NO_OBJECT &&
                                   place->is != AT_BUFFERS_END &&
                                   distance_between(extent_of(&place->buffer), fault) == 0 &&
                                   had_ended_at_fault(arguments, &place->buffer);
    if (is_fault_in_ended)
        place->is = IN_ENDED_BUFFER;
    const bool may_have_been_alive =
        place->is == IN_ENDED_BUFFER && owner.candidate_count && !is_fault_in_ended;
    const struct object neighbour = find_neighbour(arguments, place, fault);
    if (owner.candidate_count > 1 || owner.has_more || may_have_been_alive) {
        owner.doubt = OWNER_VARIES;
    } else if (neighbour.kind != NO_OBJECT) {
        owner.doubt = OWNER_MAY_BE_NEIGHBOUR;
        owner.candidates[0] = neighbour;
        owner.candidate_count = 1;
    } else if (place->is == IN_ENDED_BUFFER && !is_tied_to_fault(place, fault)) {
        owner.doubt = OWNER_MAY_BE_UNRELATED;
    }
    narrow_to_array(&owner, arguments);
    return owner;
}
