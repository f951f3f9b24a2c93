/* Who waits for whom in one group's collectives. */
#include "summary/groups.h"

/* Each of these findings costs a pass over the whole job. */
enum { MOST_JOININGS = 16 };

/* The others can finish on one rank before all have begun. */
static bool needs_every_rank(const struct operation *operation)
{
    return starts_with(operation->kind, "all-") || strcmp(operation->kind, "reduce-scatter") == 0;
}

/* Every rank must have begun this many, whatever an old state of it says. */
static int64_t proven_count(const struct group *group)
{
    int64_t proven = 0;
    for (size_t i = 0; i < group->seats.count; i++) {
        const struct group_state *const state = state_of(seat_at(group, i));
        for (size_t j = 0; j < state->operation_count && state->phase != ABORTED; j++) {
            const struct operation *const operation = &state->operations[j];
            if (operation->progress == FINISHED && needs_every_rank(operation) &&
                operation->number > proven)
                proven = operation->number;
        }
    }
    return proven;
}

static bool is_current(const struct seat *seat, int64_t proven)
{
    return state_of(seat)->begun != UNKNOWN &&
           (seat->member->main->state.reason == AT_END || state_of(seat)->begun >= proven);
}

/* The count of collectives that every rank with a current state has begun. */
static int64_t common_count(const struct group *group, int64_t proven)
{
    int64_t least = INT64_MAX;
    for (size_t i = 0; i < group->seats.count; i++)
        if (is_current(seat_at(group, i), proven) && state_of(seat_at(group, i))->begun < least)
            least = state_of(seat_at(group, i))->begun;
    return least;
}

static const struct operation *first_under_way(const struct seat *seat, int64_t last)
{
    const struct group_state *const state = state_of(seat);
    for (size_t i = 0; i < state->operation_count; i++) {
        const struct operation *const operation = &state->operations[i];
        if (!is_transfer(operation) && is_under_way(operation) && operation->number <= last)
            return operation;
    }
    return NULL;
}

/* The seat's first collective past the `common` ones that may be waiting for another rank. A state
 * lists only some, so that one may be known by its number alone. */
static const struct operation *first_beyond(struct analysis *analysis, const struct seat *seat,
                                            int64_t common)
{
    const struct group_state *const state = state_of(seat);
    const bool is_listed = find_collective(seat, common + 1);
    const bool is_over = seat->member->ending == EXITED_WELL;
    bool is_in_gap = state->operation_count == 0;
    if (state->begun <= common)
        return NULL;
    for (size_t i = 0; i < state->operation_count; i++) {
        const struct operation *const operation = &state->operations[i];
        if (is_transfer(operation) ||
            (operation->progress == FINISHED && !is_over &&
             (operation->number <= common || !needs_every_rank(operation))))
            continue;
        if (operation->number <= common)
            is_in_gap = !is_listed;
        else if (!is_in_gap)
            return operation;
    }
    if (!is_in_gap)
        return NULL;
    struct operation *const unlisted = arena_allocate(&analysis->arena, sizeof *unlisted);
    *unlisted = (struct operation){.kind = "collective",
                                   .number = common + 1,
                                   .count = UNKNOWN,
                                   .bytes = UNKNOWN,
                                   .root = UNKNOWN};
    return unlisted;
}

static bool is_laggard(const struct seat *seat, int64_t common, int64_t proven)
{
    return is_current(seat, proven) && state_of(seat)->begun == common &&
           !(is_kept_waiting(seat->member) && first_under_way(seat, common));
}

/* The waiter whose state proves most: one that is held up, and is in the earliest operation. */
static const struct seat *find_witness(struct analysis *analysis, const struct group *group,
                                       int64_t common, const struct operation **awaited)
{
    const struct seat *best = NULL;
    int best_weight = 0;
    for (size_t i = 0; i < group->seats.count; i++) {
        const struct seat *const seat = seat_at(group, i);
        const struct operation *const operation = first_beyond(analysis, seat, common);
        const int weight = 2 * is_kept_waiting(seat->member) + has_hung(seat->member) +
                           (seat->member->role != CAUSE);
        if (operation && (!best || weight > best_weight ||
                          (weight == best_weight && operation->number < (*awaited)->number))) {
            best = seat;
            best_weight = weight;
            *awaited = operation;
        }
    }
    return best;
}

void find_absent(struct analysis *analysis, const struct group *group)
{
    const int64_t proven = proven_count(group);
    const int64_t common = common_count(group, proven);
    const struct operation *awaited = NULL;
    const struct seat *const witness =
        common == INT64_MAX ? NULL : find_witness(analysis, group, common, &awaited);
    const struct seat *culprit = NULL;
    enum finding_kind best = BEHIND;
    enum finding_kind kind;
    for (size_t i = 0; witness && i < group->seats.count; i++) {
        const struct seat *const seat = seat_at(group, i);
        if (is_laggard(seat, common, proven) && judge_absence(witness, seat, &kind) &&
            (!culprit || (best == BEHIND && kind != BEHIND))) {
            culprit = seat;
            best = kind;
        }
    }
    if (!culprit)
        return;
    struct finding *const finding = add_finding(analysis, best, group, awaited);
    for (size_t i = 0; i < group->seats.count; i++) {
        const struct seat *const seat = seat_at(group, i);
        if (is_laggard(seat, common, proven) && judge_absence(witness, seat, &kind) && kind == best)
            add_absent(analysis, finding, seat->member);
        else if (state_of(seat)->begun >= awaited->number &&
                 (seat == witness || first_beyond(analysis, seat, common)) &&
                 (judge_absence(seat, culprit, &kind) ||
                  (best == BEHIND && is_kept_waiting(seat->member))))
            add_waiter(analysis, finding, seat->member);
    }
}

static bool is_in_group(const struct member *member, const struct group *group)
{
    const struct state *const state = &member->main->state;
    for (size_t i = 0; i < state->group_count; i++)
        if (state->groups[i].id == group->id)
            return true;
    return false;
}

/* Only a group of the whole job tells which ranks should have come. */
static void add_unjoined(struct analysis *analysis, struct finding *finding)
{
    for (size_t i = 0; i < analysis->members.count; i++) {
        struct member *const member = member_at(&analysis->members, i);
        const bool is_over = member->ending != NO_END && member->role != STOPPED;
        if (member->rank != UNKNOWN && member->main->state.reason != NO_STATE &&
            (member->is_still || is_over) && !is_in_group(member, finding->group))
            add_absent(analysis, finding, member);
    }
}

void find_not_joined(struct analysis *analysis, const struct group *group)
{
    size_t held_up = 0;
    for (size_t i = 0; i < group->seats.count; i++) {
        if (state_of(seat_at(group, i))->phase != JOINING)
            return;
        held_up += is_kept_waiting(seat_at(group, i)->member);
    }
    const bool have_all_come = group->seats.count == (size_t)group->size;
    if (held_up == 0 || (have_all_come && held_up < group->seats.count))
        return;
    struct finding *const finding =
        add_finding(analysis, have_all_come ? ALL_BEGAN : UNSEEN, group, NULL);
    finding->stack = state_of(seat_at(group, 0))->stack;
    for (size_t i = 0; i < group->seats.count; i++)
        if (is_kept_waiting(seat_at(group, i)->member))
            add_waiter(analysis, finding, seat_at(group, i)->member);
    if (!have_all_come && group->size == analysis->job_size &&
        analysis->findings.count <= MOST_JOININGS)
        add_unjoined(analysis, finding);
    if (finding->absent.count)
        finding->kind = NOT_JOINED;
}

/* With no marks, all that shows is that every rank waits for the GPU after the same collective. */
static const struct operation *guess_unfinished(const struct group *group, int64_t common)
{
    for (size_t i = 0; i < group->seats.count; i++) {
        const struct operation *const last = find_collective(seat_at(group, i), common);
        if (!is_blocked(seat_at(group, i)) || (last && last->progress == FINISHED))
            return NULL;
    }
    return find_collective(seat_at(group, 0), common);
}

void find_unfinished(struct analysis *analysis, const struct group *group, bool may_guess)
{
    const int64_t proven = proven_count(group);
    const int64_t common = common_count(group, proven);
    const struct operation *first = NULL;
    size_t current = 0;
    for (size_t i = 0; i < group->seats.count; i++) {
        const struct seat *const seat = seat_at(group, i);
        const struct operation *const operation =
            is_current(seat, proven) && is_kept_waiting(seat->member) && seat->member->is_still
                ? first_under_way(seat, common)
                : NULL;
        current += is_current(seat, proven);
        if (operation && (!first || operation->number < first->number))
            first = operation;
    }
    first = first || !may_guess ? first : guess_unfinished(group, common);
    if (!first)
        return;
    struct finding *const finding =
        add_finding(analysis, current == (size_t)group->size ? ALL_BEGAN : UNSEEN, group, first);
    for (size_t i = 0; i < group->seats.count; i++) {
        const struct seat *const seat = seat_at(group, i);
        const struct operation *const own = find_collective(seat, first->number);
        if (is_current(seat, proven) && is_kept_waiting(seat->member) &&
            (is_blocked(seat) || (own && is_under_way(own))) && !(own && own->progress == FINISHED))
            add_waiter(analysis, finding, seat->member);
    }
}
