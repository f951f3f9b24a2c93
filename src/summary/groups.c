/* Puts each NCCL group together from its ranks' states, and has it examined. */
#include "summary/groups.h"

#include <stdlib.h>

static int by_place(const void *one, const void *other)
{
    return ORDER_OF((*(struct seat *const *)one)->membership->place,
                    (*(struct seat *const *)other)->membership->place);
}

const struct seat *seat_in_place(const struct group *group, int place)
{
    const struct seat *const wanted = &(struct seat){NULL, &(struct membership){.place = place}};
    const struct seat *const *const found =
        bsearch(&wanted, group->seats.items, group->seats.count, sizeof(void *), by_place);
    return found ? *found : NULL;
}

const struct operation *find_collective(const struct seat *seat, int64_t number)
{
    const struct group_state *const state = state_of(seat);
    for (size_t i = 0; i < state->operation_count; i++)
        if (state->operations[i].number == number && !is_transfer(&state->operations[i]))
            return &state->operations[i];
    return NULL;
}

struct finding *add_finding(struct analysis *analysis, enum finding_kind kind,
                            const struct group *group, const struct operation *operation)
{
    struct finding *const finding = arena_allocate(&analysis->arena, sizeof *finding);
    *finding = (struct finding){.kind = kind,
                                .group = group,
                                .operation = operation,
                                .stack = operation ? operation->stack : NULL};
    list_add(&analysis->arena, &analysis->findings, finding);
    return finding;
}

void add_waiter(struct analysis *analysis, struct finding *finding, struct member *member)
{
    member->is_waiting |= finding->kind != UNMATCHED;
    list_add(&analysis->arena, &finding->waiters, member);
}

void add_absent(struct analysis *analysis, struct finding *finding, struct member *member)
{
    member->is_awaited = true;
    list_add(&analysis->arena, &finding->absent, member);
}

struct side *add_side(struct analysis *analysis, struct finding *finding,
                      const struct operation *operation)
{
    struct side *const side = arena_allocate(&analysis->arena, sizeof *side);
    side->operation = operation;
    list_add(&analysis->arena, &finding->sides, side);
    return side;
}

bool is_kept_waiting(const struct member *member)
{
    return member->role == VICTIM || (member->is_still && !member->report);
}

bool is_blocked(const struct seat *seat)
{
    const struct member *const member = seat->member;
    return is_kept_waiting(member) && member->is_still &&
           (has_hung(member) || member->main->state.waited >= SECOND ||
            state_of(seat)->phase == ABORTED);
}

static bool has_finished(const struct member *member)
{
    return member->ending == EXITED_WELL && !member->was_asked;
}

bool judge_absence(const struct seat *waiter, const struct seat *absent, enum finding_kind *kind)
{
    const struct member *const first = waiter->member;
    const struct member *const second = absent->member;
    if (first == second || (second->has_peer_error && second->time <= second->main->state.time))
        return false;
    if (first->ending == EXITED_WELL) {
        *kind = UNMATCHED;
        return has_finished(first) && has_finished(second) && !state_of(waiter)->has_graphs &&
               !state_of(absent)->has_graphs && state_of(waiter)->phase != ABORTED &&
               !first->main->state.nccl_error;
    }
    *kind = ABSENT;
    if (second->role == CAUSE && second->ending != VANISHED && first->role != CAUSE &&
        !(second->was_asked && has_only_died(second)))
        return true;
    if (!is_kept_waiting(first))
        return false;
    if (second->is_still || has_finished(second) ||
        (second->role == CAUSE && second->time < first->time))
        return true;
    *kind = BEHIND;
    return has_hung(first) || (first->ending == CRASHED && first->role == CAUSE);
}

static void take_seat(struct analysis *analysis, struct list *groups, struct table *by_id,
                      struct seat seat)
{
    const struct membership *const membership = seat.membership;
    struct group *group = table_get(by_id, (uintptr_t)membership->id);
    if (!group) {
        group = arena_allocate(&analysis->arena, sizeof *group);
        *group = (struct group){.id = membership->id, .size = membership->state->size};
        table_put(&analysis->arena, by_id, (uintptr_t)membership->id, group);
        list_add(&analysis->arena, groups, group);
    }
    if (membership->state->size != group->size)
        return;
    struct seat *const kept = arena_allocate(&analysis->arena, sizeof *kept);
    *kept = seat;
    group->has_graphs |= membership->state->has_graphs;
    list_add(&analysis->arena, &group->seats, kept);
}

static struct list gather_groups(struct analysis *analysis)
{
    struct list groups = {0};
    struct table by_id = {0};
    for (size_t i = 0; i < analysis->members.count; i++) {
        struct member *const member = member_at(&analysis->members, i);
        const struct state *const state = &member->main->state;
        for (size_t j = 0; j < state->group_count; j++)
            take_seat(analysis, &groups, &by_id, (struct seat){member, &state->groups[j]});
    }
    return groups;
}

/* Two ranks in one place show that the id does not name one group, so nothing can be said of it. */
static bool sort_seats(struct group *group)
{
    list_sort(&group->seats, by_place);
    for (size_t i = 1; i < group->seats.count; i++)
        if (by_place(&group->seats.items[i - 1], &group->seats.items[i]) == 0)
            return false;
    return group->size > 1;
}

/* One process may hold several places of a group, and is named once. */
static void sort_members(struct list *members)
{
    size_t kept = 0;
    list_sort(members, members_by_rank);
    for (size_t i = 0; i < members->count; i++)
        if (kept == 0 || members->items[kept - 1] != members->items[i])
            members->items[kept++] = members->items[i];
    members->count = kept;
}

void examine_groups(struct analysis *analysis)
{
    struct list groups = gather_groups(analysis);
    size_t kept = 0;
    for (size_t i = 0; i < groups.count; i++)
        if (sort_seats(groups.items[i]))
            groups.items[kept++] = groups.items[i];
    for (size_t i = 0; i < kept; i++) {
        find_mismatch(analysis, groups.items[i]);
        find_not_joined(analysis, groups.items[i]);
        find_absent(analysis, groups.items[i]);
        examine_transfers(analysis, groups.items[i]);
    }
    const bool may_guess = analysis->findings.count == 0;
    for (size_t i = 0; i < kept; i++)
        find_unfinished(analysis, groups.items[i], may_guess);
    find_crossed(analysis);
    for (size_t i = 0; i < analysis->findings.count; i++) {
        struct finding *const finding = analysis->findings.items[i];
        sort_members(&finding->waiters);
        sort_members(&finding->absent);
        for (size_t j = 0; j < finding->sides.count; j++)
            sort_members(&((struct side *)finding->sides.items[j])->members);
    }
}
