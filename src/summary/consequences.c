/* Tells the failures that followed from others, by the waits and the times. */
#include "summary/analysis.h"

#include <signal.h>

/* A waiting rank that exits sooner than this has not timed out: it has some failure of its own. */
#define SHORTEST_TIMEOUT (5 * SECOND)

/* The report of a fault or a hang may wait this long for a GPU core dump. */
#define LONGEST_DUMP (30 * SECOND)

/* A hang in a kernel that is not NCCL's is the rank's own. */
static bool is_own_hang(const struct member *member)
{
    const struct report_kind *const kind = member->report->kind;
    return !kind->is_about_nccl && !kind->is_interruption &&
           (kind->names_kernel || !member->is_waiting);
}

/* As when PyTorch's watchdog aborts the process. */
static bool has_given_up(const struct member *member)
{
    if (member->role != CAUSE || !has_only_died(member) || !member->is_waiting || !member->is_still)
        return false;
    if (member->ending == CRASHED)
        return member->ender->signal == SIGABRT;
    return member->ending != KILLED && !last_failed_call(member) &&
           (member->idle >= SHORTEST_TIMEOUT || member->main->state.waited >= STANDSTILL);
}

/* A process may leave by _exit, so a lost status means nothing in a job with no other failure. */
static void excuse_lost_statuses(struct analysis *analysis)
{
    const struct list *const members = &analysis->members;
    for (size_t i = 0; i < members->count; i++) {
        const struct member *const member = member_at(members, i);
        const bool is_lost = member->ending == VANISHED && member->role == CAUSE && !member->report;
        if (member->is_waiting || (!is_lost && member->role != BYSTANDER))
            return;
    }
    for (size_t i = 0; i < members->count && !analysis->has_launcher_failed; i++)
        member_at(members, i)->role = BYSTANDER;
}

static bool was_only_left_over(const struct analysis *analysis, const struct member *member)
{
    const bool is_dismissed =
        member->main->is_dismissed || (member->rank == UNKNOWN && analysis->has_launcher_succeeded);
    return is_dismissed && has_only_died(member) && member->ending != EXITED &&
           member->ending != CRASHED && !member->is_waiting &&
           member->main->state.waited < STANDSTILL;
}

/* A program that succeeds may end its idle workers, or leave them running. But a kill that comes
 * ahead of the others' SIGTERM is what a launcher answers, as after the OOM killer. */
static void excuse_leftovers(struct analysis *analysis)
{
    const struct list *const members = &analysis->members;
    bool has_cause = false;
    bool has_stopped = false;
    for (size_t i = 0; i < members->count; i++) {
        const struct member *const member = member_at(members, i);
        if ((member->ending != EXITED_WELL || member->role != BYSTANDER) &&
            !was_only_left_over(analysis, member))
            return;
        has_cause |= member->role == CAUSE;
        has_stopped |= member->role == STOPPED;
    }
    for (size_t i = 0; i < members->count && !(has_cause && has_stopped); i++) {
        member_at(members, i)->role = BYSTANDER;
        member_at(members, i)->is_still = false;
    }
}

/* The first rank to feel another's failure, or to be told to end. */
static const struct member *find_onset(const struct list *members)
{
    const struct member *first = NULL;
    for (size_t i = 0; i < members->count; i++) {
        const struct member *const member = member_at(members, i);
        if ((member->role == VICTIM || member->role == STOPPED) &&
            (!first || member->time < first->time))
            first = member;
    }
    return first;
}

static bool has_died_later(const struct member *member, const struct member *onset)
{
    const int64_t delay = member->time - onset->time - clock_margin(member, onset);
    if (onset->has_peer_error) /* a failed call may have closed its connections long before */
        return delay > NOTICE_DELAY && !last_failed_call(member) &&
               !(member->ending == EXITED && member->is_awaited);
    if (member->ending == VANISHED && member->is_still && member->is_awaited)
        return delay > -NOTICE_DELAY;
    if (onset->role == STOPPED)
        return delay > (member->ending == EXITED ? 0 : NOTICE_DELAY / 4);
    return delay > 0;
}

/* With no events, the onset may be a failure that the job got over. */
static bool has_reported_later(const struct member *member, const struct member *onset)
{
    const int64_t delay = member->report->kind->role == REPORT_ERROR ? NOTICE_DELAY : LONGEST_DUMP;
    return onset->role == VICTIM && onset->main->has_events &&
           member->time > onset->time + delay + clock_margin(member, onset);
}

static void weigh_against_onset(struct member *member, const struct member *onset)
{
    const bool is_felt_death = onset && onset->has_peer_error && !has_died_later(member, onset);
    if (member->role == CAUSE && has_only_died(member)) {
        if (member->was_asked && !is_felt_death)
            member->role = STOPPED;
        else if (onset && has_died_later(member, onset))
            member->role = LATER;
    } else if (member->role == CAUSE && onset && has_reported_later(member, onset)) {
        member->role = LATER;
    } else if (member->has_peer_error && member->was_asked && onset && onset->role == STOPPED &&
               member->main->asked - onset->time < NOTICE_DELAY + clock_margin(member, onset)) {
        member->role = STOPPED; /* one signal reached the ranks at different moments */
    }
}

void mark_consequences(struct analysis *analysis)
{
    const struct list *const members = &analysis->members;
    excuse_lost_statuses(analysis);
    for (size_t i = 0; i < members->count; i++) {
        struct member *const member = member_at(members, i);
        if (has_hung(member) && is_own_hang(member))
            member->role = CAUSE;
        else if (has_given_up(member))
            member->role = VICTIM;
    }
    const struct member *const onset = find_onset(members);
    for (size_t i = 0; i < members->count; i++)
        weigh_against_onset(member_at(members, i), onset);
    excuse_leftovers(analysis);
}
