/* Chooses what the account leads with. */
#include "summary/groups.h"

/* With no end in the log, a failed call this long before another failure was probably handled. */
#define LONG_BEFORE (300 * SECOND)

static const struct member *earliest(const struct list *members, enum role role)
{
    const struct member *first = NULL;
    for (size_t i = 0; i < members->count; i++) {
        const struct member *const member = member_at(members, i);
        if (member->role == role && (!first || member->time < first->time))
            first = member;
    }
    return first;
}

static size_t count_ending(const struct list *members, enum ending ending)
{
    size_t count = 0;
    for (size_t i = 0; i < members->count; i++)
        count += member_at(members, i)->ending == ending;
    return count;
}

static bool is_unexplained_exit(const struct member *member)
{
    return has_only_died(member) && !last_failed_call(member) &&
           (member->ending == EXITED || member->ending == CRASHED);
}

static void doubt_old_reports(const struct list *members)
{
    int64_t latest = 0;
    for (size_t i = 0; i < members->count; i++)
        if (member_at(members, i)->role == CAUSE && member_at(members, i)->time > latest)
            latest = member_at(members, i)->time;
    for (size_t i = 0; i < members->count; i++) {
        struct member *const member = member_at(members, i);
        if (member->role == CAUSE && member->ending == NO_END &&
            member->report->kind->role == REPORT_ERROR && member->time < latest - LONG_BEFORE)
            member->role = DOUBTFUL;
    }
}

/* An exit with nothing to explain it, as after a closed socket of gloo's or MPI's, gives way to a
 * fault or a kill that was noticed just after. A launcher's own SIGKILL goes to many. */
static const struct member *find_first_cause(const struct list *members)
{
    const struct member *const first = earliest(members, CAUSE);
    if (!first || !is_unexplained_exit(first) || first->is_awaited)
        return first;
    const bool are_kills_few =
        count_ending(members, KILLED) <= count_ending(members, first->ending);
    const struct member *found = NULL;
    for (size_t i = 0; i < members->count; i++) {
        const struct member *const member = member_at(members, i);
        const bool is_noticed_late = member->report ? member->report->kind->role >= REPORT_SURFACED
                                                    : member->ending == KILLED && are_kills_few;
        if (member->role == CAUSE && is_noticed_late &&
            member->time - first->time <= NOTICE_DELAY + clock_margin(member, first) &&
            (!found || member->time < found->time))
            found = member;
    }
    return found ? found : first;
}

/* One that others wait for, and that waits for nobody. */
static const struct member *root_of(const struct finding *finding)
{
    const struct member *root = NULL;
    for (size_t i = 0; i < finding->absent.count; i++) {
        const struct member *const member = member_at(&finding->absent, i);
        if (!member->is_waiting && (!root || (member->role == CAUSE && root->role != CAUSE)))
            root = member;
    }
    return root;
}

enum { DISPUTE, AT_ROOT, AT_SLOW_ROOT, IN_ORDER, IN_THE_DARK, IN_CHAIN, UNEXPLAINED };

static int standing_of(const struct finding *finding)
{
    switch (finding->kind) {
    case MISMATCH:
        return DISPUTE;
    case CROSSED:
        return IN_ORDER;
    case UNSEEN:
        return IN_THE_DARK;
    case ALL_BEGAN:
        return UNEXPLAINED;
    default:
        return !root_of(finding) ? IN_CHAIN : finding->kind == BEHIND ? AT_SLOW_ROOT : AT_ROOT;
    }
}

struct ranked_finding {
    struct finding *finding;
    int standing;
    bool is_subjects;
    size_t position;
};

static int by_standing(const void *one, const void *other)
{
    const struct ranked_finding *const a = *(struct ranked_finding *const *)one;
    const struct ranked_finding *const b = *(struct ranked_finding *const *)other;
    if (a->standing != b->standing)
        return a->standing - b->standing;
    if (a->is_subjects != b->is_subjects)
        return b->is_subjects - a->is_subjects;
    if (a->finding->waiters.count != b->finding->waiters.count)
        return ORDER_OF(b->finding->waiters.count, a->finding->waiters.count);
    return ORDER_OF(a->position, b->position);
}

static void sort_findings(struct analysis *analysis, const struct member *cause)
{
    struct list *const findings = &analysis->findings;
    struct ranked_finding *const ranked =
        arena_allocate(&analysis->arena, findings->count * sizeof *ranked);
    for (size_t i = 0; i < findings->count; i++) {
        struct finding *const finding = findings->items[i];
        ranked[i] = (struct ranked_finding){finding, standing_of(finding),
                                            cause && root_of(finding) == cause, i};
        findings->items[i] = &ranked[i];
    }
    list_sort(findings, by_standing);
    for (size_t i = 0; i < findings->count; i++)
        findings->items[i] = ((struct ranked_finding *)findings->items[i])->finding;
}

static bool conclude(struct analysis *analysis, enum verdict verdict, const struct member *subject)
{
    analysis->verdict = verdict;
    analysis->subject = subject;
    return true;
}

static bool blame(struct analysis *analysis, const struct member *member)
{
    return member && conclude(analysis, A_FAILURE, member);
}

static bool lead_with_finding(struct analysis *analysis, int worst_standing)
{
    const struct finding *const finding =
        analysis->findings.count ? analysis->findings.items[0] : NULL;
    if (!finding || standing_of(finding) > worst_standing)
        return false;
    const struct list *const named = finding->sides.count
                                         ? &((struct side *)finding->sides.items[0])->members
                                     : finding->absent.count ? &finding->absent
                                                             : &finding->waiters;
    const struct member *const root = root_of(finding);
    return conclude(analysis, A_FINDING, root ? root : member_at(named, 0));
}

/* A chain with no end: it stops at a collective that all began, or else goes round. */
static bool lead_with_chain(struct analysis *analysis)
{
    struct list *const findings = &analysis->findings;
    for (size_t i = 0; i < findings->count; i++) {
        struct finding *const finding = findings->items[i];
        if (finding->kind != ALL_BEGAN)
            continue;
        memmove(findings->items + 1, findings->items, i * sizeof(void *));
        findings->items[0] = finding;
        return lead_with_finding(analysis, UNEXPLAINED);
    }
    return lead_with_finding(analysis, IN_CHAIN) && conclude(analysis, A_CYCLE, analysis->subject);
}

/* Ranks with no end are suspects if they are few, and the others ended badly without them. */
static bool lead_with_suspects(struct analysis *analysis, const struct member *cause)
{
    const struct list *const members = &analysis->members;
    int64_t troubled = 0;
    for (size_t i = 0; i < members->count; i++) {
        const struct member *const member = member_at(members, i);
        const bool has_ended = member->ending != NO_END || !member->main->has_events;
        troubled += has_ended && (member->role == VICTIM || member->role == LATER ||
                                  (member->role == STOPPED && member->is_still) ||
                                  (member->role == CAUSE && is_unexplained_exit(member)));
    }
    const int64_t suspects = (int64_t)analysis->suspects.count + analysis->silent_count;
    if (!suspects || suspects > troubled ||
        (cause && (!is_unexplained_exit(cause) || cause->is_awaited || suspects == troubled)))
        return false;
    const struct finding *const finding =
        analysis->findings.count ? analysis->findings.items[0] : NULL;
    const struct member *const root = finding ? root_of(finding) : NULL;
    if (root && (root->ending == NO_END || root->ending == EXITED_WELL ||
                 !earliest(members, VICTIM) || !earliest(members, VICTIM)->has_peer_error))
        return false;
    return conclude(analysis, SUSPECTS,
                    analysis->suspects.count ? member_at(&analysis->suspects, 0) : NULL);
}

/* A rank that left in good order, or on a signal, before others failed for want of one. */
static const struct member *find_leaver(const struct list *members)
{
    const struct member *const victim = earliest(members, VICTIM);
    const struct member *first = NULL;
    size_t count = 0;
    for (size_t i = 0; victim && i < members->count; i++) {
        const struct member *const member = member_at(members, i);
        const int64_t grace = victim->has_peer_error ? NOTICE_DELAY : 0;
        if ((member->ending != EXITED_WELL && member->role != STOPPED) || member->is_waiting ||
            member->time > victim->time + (member->ending == EXITED_WELL ? grace : 0))
            continue;
        count++;
        first = !first || member->time < first->time ? member : first;
    }
    return 2 * count <= members->count ? first : NULL;
}

/* ncclRemoteError points at another rank; the other errors may be the rank's own. */
static const struct member *find_first_victim(const struct list *members)
{
    const struct member *const first = earliest(members, VICTIM);
    for (size_t i = 0; first && first->has_peer_error && i < members->count; i++) {
        const struct member *const member = member_at(members, i);
        const char *const name =
            member->report ? member->report->kind->title : member->main->state.nccl_error;
        const char *const firsts =
            first->report ? first->report->kind->title : first->main->state.nccl_error;
        if (member->has_peer_error && strstr(firsts, "Remote") && !strstr(name, "Remote") &&
            member->time < first->time + NOTICE_DELAY)
            return member;
    }
    return first;
}

static bool is_dispute_first(const struct member *cause)
{
    if (!cause)
        return true;
    return cause->report ? cause->report->kind->is_about_nccl : cause->ending != KILLED;
}

static bool find_trouble(struct analysis *analysis)
{
    const struct list *const members = &analysis->members;
    const struct member *const cause = find_first_cause(members);
    const bool were_most_killed = cause && has_only_died(cause) &&
                                  2 * count_ending(members, KILLED) > members->count &&
                                  cause->ending == KILLED && cause->is_still;
    sort_findings(analysis, cause);
    return (is_dispute_first(cause) && lead_with_finding(analysis, DISPUTE)) ||
           lead_with_suspects(analysis, cause) ||
           (were_most_killed && lead_with_finding(analysis, AT_ROOT)) || blame(analysis, cause) ||
           lead_with_finding(analysis, AT_ROOT) || blame(analysis, earliest(members, DOUBTFUL)) ||
           blame(analysis, find_leaver(members)) || lead_with_finding(analysis, IN_THE_DARK) ||
           lead_with_chain(analysis) || blame(analysis, find_first_victim(members));
}

void reach_verdict(struct analysis *analysis)
{
    doubt_old_reports(&analysis->members);
    for (size_t i = 0; i < analysis->unended.count; i++) {
        struct member *const member = member_at(&analysis->unended, i);
        if (!member->is_waiting && member->role == BYSTANDER &&
            analysis->unended.count < analysis->members.count)
            list_add(&analysis->arena, &analysis->suspects, member);
    }
    if (!find_trouble(analysis))
        judge_quiet_job(analysis);
}
