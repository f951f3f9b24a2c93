/* Ranks that disagree on a collective, or on the order of two. */
#include "summary/groups.h"

enum { MOST_SIDES = 16, MOST_CROSSINGS = 16 };

static bool numbers_agree(int64_t one, int64_t other)
{
    return one == other || one == UNKNOWN || other == UNKNOWN;
}

static bool texts_agree(const char *one, const char *other)
{
    return one == other || !one || !other;
}

bool operations_agree(const struct operation *one, const struct operation *other)
{
    if ((one->kind != other->kind && !is_transfer(one)) || !numbers_agree(one->root, other->root) ||
        !numbers_agree(one->bytes, other->bytes))
        return false;
    return !strstr(one->kind, "reduce") ||
           (numbers_agree(one->count, other->count) && texts_agree(one->type, other->type) &&
            texts_agree(one->reduction, other->reduction));
}

/* 0 if the ranks agree on all that they list. */
static int64_t first_disputed(const struct group *group)
{
    struct arena scratch = {0};
    struct table by_number = {0};
    int64_t first = 0;
    for (size_t i = 1; i < group->seats.count; i++) {
        if (state_of(seat_at(group, i))->operations == state_of(seat_at(group, i - 1))->operations)
            continue;
        for (size_t seat = by_number.count ? i : i - 1; seat <= i; seat++) {
            const struct group_state *const state = state_of(seat_at(group, seat));
            for (size_t j = 0; j < state->operation_count; j++) {
                const struct operation *const operation = &state->operations[j];
                const struct operation *const other =
                    table_get(&by_number, (uint64_t)operation->number);
                if (is_transfer(operation))
                    continue;
                if (!other)
                    table_put(&scratch, &by_number, (uint64_t)operation->number, (void *)operation);
                else if (!operations_agree(operation, other) &&
                         (!first || operation->number < first))
                    first = operation->number;
            }
        }
    }
    arena_free(&scratch);
    return first;
}

static int by_size(const void *one, const void *other)
{
    const struct side *const a = *(struct side *const *)one;
    const struct side *const b = *(struct side *const *)other;
    return a->members.count != b->members.count
               ? ORDER_OF(a->members.count, b->members.count)
               : members_by_rank(a->members.items, b->members.items);
}

static struct side *side_for(struct analysis *analysis, struct finding *finding,
                             const struct operation *operation)
{
    for (size_t i = 0; i < finding->sides.count; i++) {
        struct side *const side = finding->sides.items[i];
        if (operations_agree(side->operation, operation))
            return side;
    }
    return finding->sides.count < MOST_SIDES ? add_side(analysis, finding, operation) : NULL;
}

static bool is_any_kept_waiting(const struct group *group)
{
    for (size_t i = 0; i < group->seats.count; i++)
        if (is_kept_waiting(seat_at(group, i)->member))
            return true;
    return false;
}

void find_mismatch(struct analysis *analysis, const struct group *group)
{
    const int64_t number = first_disputed(group);
    /* Graphs can put the numbers out of step in a healthy job. */
    if (!number || (group->has_graphs && !is_any_kept_waiting(group)))
        return;
    struct finding *const finding = add_finding(analysis, MISMATCH, group, NULL);
    for (size_t i = 0; i < group->seats.count; i++) {
        const struct seat *const seat = seat_at(group, i);
        const struct operation *const operation = find_collective(seat, number);
        struct side *const side = operation ? side_for(analysis, finding, operation) : NULL;
        if (side)
            list_add(&analysis->arena, &side->members, seat->member);
        if (side && is_kept_waiting(seat->member) && operation->progress != FINISHED)
            add_waiter(analysis, finding, seat->member);
    }
    list_sort(&finding->sides, by_size);
    finding->operation = ((struct side *)finding->sides.items[0])->operation;
    finding->stack = finding->operation->stack;
}

/* The order is known only for a group's first unfinished operation. */
static int64_t order_in(const struct finding *finding, const struct seat *seat)
{
    const struct group_state *const state = state_of(seat);
    for (size_t i = 0; i < state->operation_count; i++)
        if (state->operations[i].progress != FINISHED)
            return state->operations[i].number == finding->operation->number &&
                           state->operations[i].kind == finding->operation->kind
                       ? seat->membership->order
                       : UNKNOWN;
    return UNKNOWN;
}

static bool compare_orders(struct analysis *analysis, const struct finding *one,
                           const struct finding *other)
{
    struct arena scratch = {0};
    struct table seats = {0};
    struct list leaders[2] = {{0}, {0}};
    for (size_t i = 0; i < one->group->seats.count; i++)
        table_put(&scratch, &seats, (uintptr_t)seat_at(one->group, i)->member,
                  one->group->seats.items[i]);
    for (size_t i = 0; i < other->group->seats.count; i++) {
        const struct seat *const second = seat_at(other->group, i);
        const struct seat *const first = table_get(&seats, (uintptr_t)second->member);
        if (first && order_in(one, first) != UNKNOWN && order_in(other, second) != UNKNOWN)
            list_add(&analysis->arena, &leaders[order_in(one, first) > order_in(other, second)],
                     second->member);
    }
    arena_free(&scratch);
    if (!leaders[0].count || !leaders[1].count)
        return false;
    struct finding *const finding = add_finding(analysis, CROSSED, one->group, NULL);
    add_side(analysis, finding, one->operation)->members = leaders[0];
    add_side(analysis, finding, other->operation)->members = leaders[1];
    list_sort(&finding->sides, by_size);
    finding->operation = ((struct side *)finding->sides.items[0])->operation;
    finding->stack = finding->operation->stack;
    return true;
}

void find_crossed(struct analysis *analysis)
{
    const struct finding *begun[MOST_CROSSINGS];
    size_t count = 0;
    for (size_t i = 0; i < analysis->findings.count && count < MOST_CROSSINGS; i++) {
        const struct finding *const finding = analysis->findings.items[i];
        if (finding->kind == ALL_BEGAN && finding->operation && !is_transfer(finding->operation))
            begun[count++] = finding;
    }
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < i; j++)
            if (compare_orders(analysis, begun[j], begun[i]))
                return;
}
