/* The ranks that failed alike, those that left nothing, and how sure their order is. */
#include "summary/describe.h"

#include "util/hash.h"

#include <stdlib.h>

struct phrase tell_failed_call(const struct failed_call *call, int64_t bytes)
{
    return phrase("%s gave %s%s%s%s", call->function, call->name, bytes > 0 ? " for " : "",
                  bytes > 0 ? name_bytes(bytes).text : "", at_own_line(call->stack).text);
}

static struct phrase tell_report(const struct sighting *report)
{
    return phrase("%s%s", report->kind->title,
                  at_line(report->kind->file, report->kind->line).text);
}

static const struct failed_call *telling_call(const struct member *member)
{
    return member->role == CAUSE && !member->report ? last_failed_call(member) : NULL;
}

struct phrase tell_failure(const struct member *member, const char *be)
{
    if (member->report)
        return tell_report(member->report);
    if (member->has_peer_error)
        return phrase("got %s from NCCL", member->main->state.nccl_error);
    const struct phrase ending = tell_ending(member, be);
    if (telling_call(member))
        return phrase("%s after %s", ending.text,
                      tell_failed_call(telling_call(member), UNKNOWN).text);
    if (member->role == CAUSE && member->main->state.nccl_error)
        return phrase("%s after NCCL gave %s", ending.text, member->main->state.nccl_error);
    return member->role == VICTIM ? phrase("%s while waiting for other ranks", ending.text)
                                  : ending;
}

static uint64_t failure_of(const void *item)
{
    const struct member *const member = item;
    const uint64_t role = hash_number(0, member->role);
    if (member->report)
        return hash_number(role, (uintptr_t)member->report->kind);
    if (member->has_peer_error)
        return hash_number(role, (uintptr_t)member->main->state.nccl_error);
    return hash_string(role, tell_failure(member, "").text);
}

static uint64_t handled_of(const void *item)
{
    return (uintptr_t)((const struct member *)item)->handled->kind;
}

/* In the order in which they are told. */
enum standing { FIRST, OWN, POSSIBLE, CONSEQUENCE, AFTERWARDS, FINISHED_WELL, HANDLED };

struct failure_group {
    const struct list *members;
    enum standing standing;
    int64_t first;
    int64_t last;
};

static enum standing standing_of(const struct analysis *analysis, const struct member *member)
{
    const bool has_first = analysis->verdict == A_FAILURE;
    if (has_first && failure_of(member) == failure_of(analysis->subject))
        return FIRST;
    switch (member->role) {
    case CAUSE:
        return has_only_died(member) && !telling_call(member) ? AFTERWARDS : OWN;
    case DOUBTFUL:
        return POSSIBLE;
    case LATER:
        return AFTERWARDS;
    case BYSTANDER:
        return FINISHED_WELL;
    default:
        return CONSEQUENCE;
    }
}

static int by_standing(const void *one, const void *other)
{
    const struct failure_group *const a = *(struct failure_group *const *)one;
    const struct failure_group *const b = *(struct failure_group *const *)other;
    const enum standing first = a->standing == AFTERWARDS ? CONSEQUENCE : a->standing;
    const enum standing second = b->standing == AFTERWARDS ? CONSEQUENCE : b->standing;
    if (first != second || a->first != b->first)
        return first != second ? ORDER_OF(first, second) : ORDER_OF(a->first, b->first);
    return members_by_rank(a->members->items, b->members->items);
}

static void add_groups(struct analysis *analysis, struct list *groups, const struct list *members,
                       bool are_handled)
{
    const struct list parts =
        list_partition(&analysis->arena, members, are_handled ? handled_of : failure_of);
    for (size_t i = 0; i < parts.count; i++) {
        struct failure_group *const group = arena_allocate(&analysis->arena, sizeof *group);
        group->members = parts.items[i];
        group->standing =
            are_handled ? HANDLED : standing_of(analysis, member_at(group->members, 0));
        group->first = INT64_MAX;
        for (size_t j = 0; j < group->members->count; j++) {
            const struct member *const member = member_at(group->members, j);
            const int64_t time = are_handled ? member->handled->time : member->time;
            group->first = time < group->first ? time : group->first;
            group->last = time > group->last ? time : group->last;
        }
        list_add(&analysis->arena, groups, group);
    }
}

static struct phrase tell_timing(const struct analysis *analysis, const struct failure_group *group)
{
    if (analysis->verdict != A_FAILURE || !analysis->subject->time || !group->first)
        return (struct phrase){""};
    const int64_t start = analysis->subject->time;
    if (group->standing == FIRST)
        return group->last > group->first
                   ? phrase(", within %s", name_duration(group->last - group->first).text)
                   : phrase(", at the same time");
    return phrase(" (%s%s %s)", group->last > group->first ? "from " : "",
                  name_duration(llabs(group->first - start)).text,
                  group->first < start ? "before" : "later");
}

static json_t *describe_group(const struct analysis *analysis, const struct failure_group *group)
{
    static const char *const names[] = {[FIRST] = "first",       [OWN] = "cause",
                                        [POSSIBLE] = "possible", [CONSEQUENCE] = "consequence",
                                        [AFTERWARDS] = "later",  [FINISHED_WELL] = "finished",
                                        [HANDLED] = "handled"};
    const struct member *const member = member_at(group->members, 0);
    const struct sighting *const report =
        group->standing == HANDLED ? member->handled : member->report;
    const struct phrase who = name_with_hosts(group->members);
    const struct phrase what = report ? tell_report(report) : tell_failure(member, "");
    const struct phrase when = tell_timing(analysis, group);
    json_t *const object = must_have(json_pack(
        "{ss so so}", "role", names[group->standing], "failure", sentence(what), "text",
        sentence(group->standing == FIRST ? phrase("%s%s", who.text, when.text)
                                          : phrase("%s: %s%s", who.text, what.text, when.text))));
    put_members(object, group->members);
    put(object, "time", group->first ? json_time(group->first) : NULL);
    return object;
}

static void describe_groups(struct analysis *analysis, json_t *account)
{
    struct list ended = {0};
    struct list survivors = {0};
    for (size_t i = 0; i < analysis->members.count; i++) {
        struct member *const member = member_at(&analysis->members, i);
        if (member->role != BYSTANDER || member->ending != NO_END)
            list_add(&analysis->arena, &ended, member);
        if (member->handled)
            list_add(&analysis->arena, &survivors, member);
    }
    struct list groups = {0};
    add_groups(analysis, &groups, &ended, false);
    add_groups(analysis, &groups, &survivors, true);
    list_sort(&groups, by_standing);
    json_t *const list = must_have(json_array());
    for (size_t i = 0; i < groups.count && i < MOST_LISTED; i++)
        json_array_append_new(list, describe_group(analysis, groups.items[i]));
    put_list(account, "failures", list, groups.count);
}

static bool is_noticed_late(const struct member *member)
{
    return member->report ? member->report->kind->role >= REPORT_SURFACED
                          : member->ending != EXITED;
}

static struct phrase tell_closeness(const struct member *first, const struct list *rivals,
                                    bool by_clocks)
{
    const struct phrase who = phrase("too close to call whether %s or %s failed first",
                                     name_member(first).text, name_with_hosts(rivals).text);
    if (!by_clocks)
        return phrase("%s: a fault or a kill can be noticed up to %s late", who.text,
                      name_duration(NOTICE_DELAY).text);
    int64_t margin = 0;
    bool is_assumed = first->main->clock_error == UNKNOWN;
    for (size_t i = 0; i < rivals->count; i++) {
        const struct member *const rival = member_at(rivals, i);
        margin = clock_margin(first, rival) > margin ? clock_margin(first, rival) : margin;
        is_assumed |= rival->main->clock_error == UNKNOWN;
    }
    return phrase("%s: the hosts' clocks %s differ by up to %s", who.text,
                  is_assumed ? "are taken to" : "may", name_duration(margin).text);
}

static void describe_closeness(struct analysis *analysis, json_t *account)
{
    const struct member *const first = analysis->subject;
    struct list rivals = {0};
    bool by_clocks = true;
    for (size_t i = 0; i < analysis->members.count; i++) {
        struct member *const member = member_at(&analysis->members, i);
        if (member == first || member->role != first->role ||
            (first->is_awaited && member->is_waiting))
            continue;
        const int64_t gap = member->time - first->time;
        const int64_t margin = clock_margin(first, member);
        const bool is_within_clocks =
            member->main->host != first->main->host && llabs(gap) <= margin;
        const bool may_be_late = gap <= NOTICE_DELAY + margin && !is_noticed_late(first) &&
                                 is_noticed_late(member) && first->role == CAUSE && !first->report;
        if (!is_within_clocks && !may_be_late && !(gap < 0 && first->role == CAUSE))
            continue;
        by_clocks &= is_within_clocks;
        list_add(&analysis->arena, &rivals, member);
    }
    if (rivals.count == 0)
        return;
    json_t *const entry =
        must_have(json_pack("{so}", "text", sentence(tell_closeness(first, &rivals, by_clocks))));
    put_members(entry, &rivals);
    put(account, "too_close", entry);
}

struct phrase tell_silent(const struct analysis *analysis)
{
    json_t *const ranges = ranges_beside(&analysis->members, analysis->job_size);
    const struct phrase told = phrase("%s left nothing", name_ranges(ranges).text);
    json_decref(ranges);
    return told;
}

struct phrase tell_unended(const struct list *members)
{
    return phrase("%s started, and %s no end", name_with_hosts(members).text,
                  members->count == 1 ? "has" : "have");
}

void describe_failures(struct analysis *analysis, const struct account_style *style,
                       json_t *account)
{
    describe_groups(analysis, account);
    if (analysis->verdict == A_FAILURE)
        describe_closeness(analysis, account);
    if (analysis->silent_count)
        put(account, "left_nothing",
            json_pack("{so so sI}", "text", sentence(tell_silent(analysis)), "ranks",
                      ranges_beside(&analysis->members, analysis->job_size), "count",
                      (json_int_t)analysis->silent_count));
    if (analysis->unended.count && style->is_from_logs) {
        json_t *const entry =
            must_have(json_pack("{so}", "text", sentence(tell_unended(&analysis->unended))));
        put_members(entry, &analysis->unended);
        put(account, "no_end", entry);
    }
}
