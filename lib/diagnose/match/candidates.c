#include "diagnose/match/candidates.h"

/* A loop allocates the same buffer again and again, and a report reads the same for each. */
static bool are_alike(const struct object *left, const struct object *right)
{
    return left->start == right->start && left->size == right->size && left->kind == right->kind &&
           left->born_site == right->born_site;
}

void add_candidate(struct owner *owner, const struct object *buffer)
{
    for (size_t i = 0; i < owner->candidate_count; i++)
        if (are_alike(&owner->candidates[i], buffer))
            return;
    owner->has_more = owner->candidate_count == MAX_OWNERS;
    if (!owner->has_more)
        owner->candidates[owner->candidate_count++] = *buffer;
}

/* `kind` may be NO_OBJECT, for any. */
static void add_candidates(struct owner *owner, const struct record_view *view,
                           struct buffer_filter filter, enum object_kind kind)
{
    enum { MOST_WITH_NO_INDEX = 64 };
    const size_t most = view->index ? KEPT_ENDED_OBJECTS : MOST_WITH_NO_INDEX;
    const struct object *each;
    for (size_t i = 0; !owner->has_more && (each = find_buffer(view, filter)); i++) {
        if (kind == NO_OBJECT || each->kind == kind)
            add_candidate(owner, each);
        owner->has_more |= i == most;
        filter.serial_below = each->serial;
    }
}

void find_candidates(struct owner *owner, const struct arguments *arguments, bool of_arrays)
{
    const struct extent at = {owner->place.address, 1};
    for (size_t i = 0; i < count_periods(arguments); i++) {
        const struct period period = period_at(arguments, i);
        struct buffer_filter filter = alive_during(at, period.first, period.last);
        filter.of_arrays = of_arrays;
        add_candidates(owner, arguments->view, filter, NO_OBJECT);
    }
    /* A graph's own buffers take turns at one address within each of its launches. */
    if (owner->candidate_count && owner->candidates[0].kind == GRAPH_BUFFER)
        add_candidates(owner, arguments->view,
                       (struct buffer_filter){.overlaps = at, .born_by = arguments->moment},
                       GRAPH_BUFFER);
}
