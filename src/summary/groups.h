/* What the examinations of a group share. */
#ifndef SUMMARY_GROUPS_H
#define SUMMARY_GROUPS_H

#include "summary/analysis.h"

static inline const struct seat *seat_at(const struct group *group, size_t index)
{
    return group->seats.items[index];
}

static inline const struct group_state *state_of(const struct seat *seat)
{
    return seat->membership->state;
}

static inline bool is_transfer(const struct operation *operation)
{
    return operation->is_send || operation->is_receive;
}

/* Whether it is known not to have finished. */
static inline bool is_under_way(const struct operation *operation)
{
    return operation->progress == UNFINISHED || operation->progress == CALLING;
}

/* NULL if no member has that place. */
const struct seat *seat_in_place(const struct group *group, int place);

/* NULL if the state does not list it. */
const struct operation *find_collective(const struct seat *seat, int64_t number);

struct finding *add_finding(struct analysis *analysis, enum finding_kind kind,
                            const struct group *group, const struct operation *operation);
void add_waiter(struct analysis *analysis, struct finding *finding, struct member *member);
void add_absent(struct analysis *analysis, struct finding *finding, struct member *member);
struct side *add_side(struct analysis *analysis, struct finding *finding,
                      const struct operation *operation);

/* Whether it stood still or failed, and has no failure of its own to explain that. */
bool is_kept_waiting(const struct member *member);

/* Whether it also waited for the GPU, or gave its group up. */
bool is_blocked(const struct seat *seat);

/* What it means that `waiter` has begun an operation which `absent` has not. False if nothing. */
bool judge_absence(const struct seat *waiter, const struct seat *absent, enum finding_kind *kind);

bool operations_agree(const struct operation *one, const struct operation *other);

void find_mismatch(struct analysis *analysis, const struct group *group);
void find_absent(struct analysis *analysis, const struct group *group);
void find_not_joined(struct analysis *analysis, const struct group *group);
void find_unfinished(struct analysis *analysis, const struct group *group, bool may_guess);
void find_crossed(struct analysis *analysis);
void examine_transfers(struct analysis *analysis, const struct group *group);

#endif
