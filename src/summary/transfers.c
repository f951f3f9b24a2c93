/* Sends and receives that do not pair up. */
#include "summary/groups.h"

#include <stdlib.h>

struct pair {
    const struct group *group;
    const struct seat *own;
    const struct seat *peer; /* NULL if it left no state */
    int distance;
};

static struct pair pair_at(const struct group *group, const struct seat *seat, int distance)
{
    const int place = (int)(((int64_t)seat->membership->place + distance) % group->size);
    return (struct pair){group, seat, seat_in_place(group, place), distance};
}

static int way_back(const struct pair *pair)
{
    return pair->distance ? pair->group->size - pair->distance : 0;
}

static int has_distance(const void *distance, const void *counts)
{
    return ORDER_OF(*(const int *)distance, ((const struct peer_counts *)counts)->distance);
}

static const struct operation *find_transfer(const struct seat *seat, bool is_send, int distance,
                                             int64_t number)
{
    const struct group_state *const state = state_of(seat);
    for (size_t i = 0; i < state->operation_count; i++) {
        const struct operation *const each = &state->operations[i];
        if ((is_send ? each->is_send : each->is_receive) && each->peer_distance == distance &&
            each->number == number)
            return each;
    }
    return NULL;
}

/* How many the peer has begun of the transfers that answer this one. */
static int64_t answers_to(const struct pair *pair, const struct operation *operation)
{
    const struct group_state *const state = state_of(pair->peer);
    const int distance = way_back(pair);
    const struct peer_counts *const counts =
        state->peer_count
            ? bsearch(&distance, state->peers, state->peer_count, sizeof *counts, has_distance)
            : NULL;
    if (!counts)
        return state->has_more_peers ? UNKNOWN : 0;
    const int64_t count = operation->is_send ? counts->receives : counts->sends;
    return count == UNKNOWN ? 0 : count; /* a direction that was never used may be left out */
}

static void add_dispute(struct analysis *analysis, const struct pair *pair,
                        const struct operation *send, const struct operation *receive)
{
    struct finding *const finding = add_finding(analysis, MISMATCH, pair->group, send);
    list_add(&analysis->arena, &add_side(analysis, finding, send)->members, pair->own->member);
    list_add(&analysis->arena, &add_side(analysis, finding, receive)->members, pair->peer->member);
    if (is_kept_waiting(pair->own->member) && send->progress != FINISHED)
        add_waiter(analysis, finding, pair->own->member);
    if (is_kept_waiting(pair->peer->member) && receive->progress != FINISHED)
        add_waiter(analysis, finding, pair->peer->member);
}

/* Returns whether it found anything. */
static bool examine(struct analysis *analysis, const struct pair *pair,
                    const struct operation *operation)
{
    struct member *const member = pair->own->member;
    const bool is_stuck = member->is_still && is_kept_waiting(member) && is_under_way(operation);
    if (!pair->peer || answers_to(pair, operation) == UNKNOWN) {
        if (!is_stuck)
            return false;
        add_waiter(analysis, add_finding(analysis, UNSEEN, pair->group, operation), member);
        return true;
    }
    const struct operation *const answer =
        find_transfer(pair->peer, operation->is_receive, way_back(pair), operation->number);
    enum finding_kind kind;
    if (answer && !operations_agree(operation, answer)) {
        if (operation->is_receive || (pair->group->has_graphs && !is_kept_waiting(member)))
            return false;
        add_dispute(analysis, pair, operation, answer);
        return true;
    }
    if (answer || answers_to(pair, operation) >= operation->number) {
        if (is_stuck)
            add_waiter(analysis, add_finding(analysis, ALL_BEGAN, pair->group, operation), member);
        return is_stuck;
    }
    if (!judge_absence(pair->own, pair->peer, &kind) ||
        (operation->progress == FINISHED && kind != UNMATCHED))
        return false;
    struct finding *const finding = add_finding(analysis, kind, pair->group, operation);
    add_waiter(analysis, finding, member);
    add_absent(analysis, finding, pair->peer->member);
    return true;
}

static bool has_answer_wanting(const struct finding *finding)
{
    return finding->kind != ALL_BEGAN && finding->kind != UNSEEN;
}

/* One finding a rank is enough. One that blames nobody gives way to one that does. */
static void examine_seat(struct analysis *analysis, const struct group *group,
                         const struct seat *seat)
{
    const struct group_state *const state = state_of(seat);
    struct list *const findings = &analysis->findings;
    const size_t before = findings->count;
    for (size_t i = 0; i < state->operation_count; i++) {
        const struct operation *const operation = &state->operations[i];
        if (!is_transfer(operation) || operation->peer_distance == UNKNOWN)
            continue;
        const struct pair pair = pair_at(group, seat, operation->peer_distance);
        if (!examine(analysis, &pair, operation))
            continue;
        struct finding *const latest = findings->items[findings->count - 1];
        findings->count = before + 1;
        if (has_answer_wanting(latest)) {
            findings->items[before] = latest;
            return;
        }
    }
}

void examine_transfers(struct analysis *analysis, const struct group *group)
{
    for (size_t i = 0; i < group->seats.count; i++)
        examine_seat(analysis, group, seat_at(group, i));
}
