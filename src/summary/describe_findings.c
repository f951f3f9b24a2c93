/* What the ranks of a group did, in words. */
#include "summary/describe.h"

#include "summary/groups.h"
#include "util/hash.h"

#include <inttypes.h>

enum { PARTS_TOLD = 3 };

static const char *const kind_names[] = {
    [MISMATCH] = "mismatch",   [ABSENT] = "absent",      [NOT_JOINED] = "not_joined",
    [UNMATCHED] = "unmatched", [BEHIND] = "behind",      [CROSSED] = "crossed",
    [UNSEEN] = "unseen",       [ALL_BEGAN] = "all_began"};

/* The rank of the job that has a place in the group. */
static struct phrase name_place(const struct analysis *analysis, const struct group *group,
                                int place)
{
    const struct seat *const seat = seat_in_place(group, place);
    if (seat && (seat->member->rank != UNKNOWN || analysis->members.count > 1))
        return name_member(seat->member);
    return phrase("the group's rank %d", place);
}

static struct phrase name_peer(const struct analysis *analysis, const struct finding *finding)
{
    const struct group *const group = finding->group;
    for (size_t i = 0; i < group->seats.count; i++)
        if (seat_at(group, i)->member == member_at(&finding->waiters, 0))
            return name_place(analysis, group,
                              (int)(((int64_t)seat_at(group, i)->membership->place +
                                     finding->operation->peer_distance) %
                                    group->size));
    return phrase("a peer");
}

static struct phrase tell_waiters(const struct analysis *analysis, const struct finding *finding)
{
    const struct operation *const operation = finding->operation;
    const struct phrase who = name_members(&finding->waiters);
    const char *const be = is_or_was(&finding->waiters);
    const int size = finding->group->size;
    if (!operation)
        return phrase("%s %s joining a group of %d", who.text, be, size);
    const struct phrase verb = finding->kind == UNMATCHED ? phrase("began") : phrase("%s in", be);
    if (is_transfer(operation))
        return phrase("%s %s %s %" PRId64 " %s %s, in a group of %d", who.text, verb.text,
                      operation->kind, operation->number, operation->is_send ? "to" : "from",
                      name_peer(analysis, finding).text, size);
    return phrase("%s %s %s %" PRId64 " of a group of %d", who.text, verb.text, operation->kind,
                  operation->number, size);
}

/* Whether its failure, and not the place where it stood, is why it never came. */
static bool is_gone(const struct member *member)
{
    const bool has_place = member->main->threads && member->main->threads->where;
    if (member->role == CAUSE || member->role == DOUBTFUL)
        return member->ending != NO_END && !(member->is_still && has_place && member->report);
    return member->ending != NO_END && !member->is_still;
}

static uint64_t fate_of(const void *item)
{
    const struct member *const member = item;
    if (is_gone(member))
        return hash_number((uint64_t)member->ender->exit_status, (uint64_t)member->ender->signal);
    const struct process *const main = member->main;
    return (uintptr_t)(main->threads && main->threads->where ? main->threads->where
                                                             : main->state.waiting_in);
}

static struct phrase tell_absence(const struct finding *finding, const struct list *members)
{
    const struct operation *const operation = finding->operation;
    const char *const what = !operation || !is_transfer(operation) ? "it"
                             : operation->is_send                  ? "the receive"
                                                                   : "the send";
    const struct phrase who = name_members(members);
    const bool is_one = members->count == 1;
    if (finding->kind == BEHIND)
        return phrase("%s had not begun %s, but had queued other work just before", who.text, what);
    const struct phrase fate = is_gone(member_at(members, 0))
                                   ? tell_ending(member_at(members, 0), is_one ? "was " : "were ")
                                   : tell_place(members);
    if (finding->group->has_graphs && operation)
        return phrase("%s never began %s outside a graph, and %s", who.text, what, fate.text);
    return phrase("%s never %s %s, and %s", who.text, operation ? "began" : "joined", what,
                  fate.text);
}

static int by_root_and_size(const void *one, const void *other)
{
    const struct list *const a = *(struct list *const *)one;
    const struct list *const b = *(struct list *const *)other;
    const int by_waiting = member_at(a, 0)->is_waiting - member_at(b, 0)->is_waiting;
    if (by_waiting || a->count != b->count)
        return by_waiting ? by_waiting : ORDER_OF(a->count, b->count);
    return members_by_rank(a->items, b->items);
}

static void write_absent(struct analysis *analysis, const struct finding *finding,
                         struct text *text)
{
    struct list parts = list_partition(&analysis->arena, &finding->absent, fate_of);
    size_t left = finding->absent.count;
    list_sort(&parts, by_root_and_size);
    for (size_t i = 0; i < parts.count && i < PARTS_TOLD; i++) {
        text_printf(text, "; %s", tell_absence(finding, parts.items[i]).text);
        left -= ((struct list *)parts.items[i])->count;
    }
    if (left)
        text_printf(text, "; nor did %zu more", left);
}

static void write_unseen(struct analysis *analysis, const struct finding *finding,
                         struct text *text)
{
    const struct group *const group = finding->group;
    const size_t unseen = (size_t)group->size - group->seats.count;
    struct list seated = {0};
    for (size_t i = 0; i < group->seats.count && group->size == analysis->job_size; i++)
        list_add(&analysis->arena, &seated, seat_at(group, i)->member);
    list_sort(&seated, members_by_rank);
    if (finding->operation && is_transfer(finding->operation)) {
        text_add(text, "; it is not known whether that rank began its part");
    } else if (unseen == 0) {
        text_add(text, "; the state of some of its ranks is out of date");
    } else if (analysis->is_partial) {
        text_printf(text, "; this command has no state of %zu of its ranks", unseen);
    } else if (seated.count) {
        json_t *const ranges = ranges_beside(&seated, analysis->job_size);
        text_printf(text, "; nothing is known of %s in that group", name_ranges(ranges).text);
        json_decref(ranges);
    } else {
        text_printf(text, "; nothing is known of %zu of its ranks", unseen);
    }
}

static struct phrase tell_operation(const struct analysis *analysis, const struct finding *finding,
                                    const struct operation *operation)
{
    struct phrase told;
    struct text text = text_in(told.text, sizeof told.text);
    text_add(&text, operation->kind);
    if (operation->count != UNKNOWN && operation->type)
        text_printf(&text, " of %" PRId64 " %s", operation->count, operation->type);
    else if (operation->bytes != UNKNOWN)
        text_printf(&text, " of %" PRId64 " bytes", operation->bytes);
    if (operation->reduction)
        text_printf(&text, " (%s)", operation->reduction);
    if (operation->root != UNKNOWN)
        text_printf(&text, " with root %s",
                    name_place(analysis, finding->group, operation->root).text);
    text_add(&text, at_own_line(operation->stack).text);
    return told;
}

static const char *difference_between(const struct operation *one, const struct operation *other)
{
    if (one->kind != other->kind && !is_transfer(one))
        return "kind";
    if (strstr(one->kind, "reduce") && one->type && other->type && one->type != other->type)
        return "type";
    if (one->bytes != other->bytes || (strstr(one->kind, "reduce") && one->count != other->count))
        return "size";
    return one->root != other->root ? "root" : "reduction";
}

static void write_sides(const struct analysis *analysis, const struct finding *finding,
                        struct text *text)
{
    const struct list *const sides = &finding->sides;
    const struct operation *const first = ((struct side *)sides->items[0])->operation;
    const struct operation *const last = ((struct side *)sides->items[sides->count - 1])->operation;
    text_printf(text, "ranks disagree on the %s of %s %" PRId64 " of a group of %d: ",
                difference_between(first, last), is_transfer(first) ? "transfer" : "collective",
                first->number, finding->group->size);
    for (size_t i = 0; i < sides->count; i++) {
        const struct side *const side = sides->items[i];
        if (i >= PARTS_TOLD - 1 && i + 1 < sides->count)
            continue;
        text_printf(text, "%s%s called %s", i ? "; " : "", name_members(&side->members).text,
                    tell_operation(analysis, finding, side->operation).text);
    }
    if (sides->count > PARTS_TOLD)
        text_add(text, "; others differ again");
}

static void write_crossing(const struct finding *finding, struct text *text)
{
    const struct side *const one = finding->sides.items[0];
    const struct side *const other = finding->sides.items[1];
    text_printf(text,
                "ranks use two groups in opposite orders: %s began %s %" PRId64
                " of one%s before %s %" PRId64 " of the other%s; %s began them the other way round",
                name_members(&one->members).text, one->operation->kind, one->operation->number,
                at_own_line(one->operation->stack).text, other->operation->kind,
                other->operation->number, at_own_line(other->operation->stack).text,
                name_members(&other->members).text);
}

static void write_all_began(const struct finding *finding, struct text *text)
{
    const struct operation *const operation = finding->operation;
    if (!operation)
        text_add(text, "; all of its ranks have come");
    else
        text_printf(text, "; %s, and it %s",
                    is_transfer(operation) ? "both have begun their parts"
                                           : "all of its ranks began it",
                    is_under_way(operation) ? "did not finish" : "is not known to have finished");
}

struct phrase tell_finding(struct analysis *analysis, const struct finding *finding)
{
    struct phrase told;
    struct text text = text_in(told.text, sizeof told.text);
    if (finding->kind == MISMATCH)
        write_sides(analysis, finding, &text);
    else if (finding->kind == CROSSED)
        write_crossing(finding, &text);
    else
        text_add(&text, tell_waiters(analysis, finding).text);
    if (finding->kind == UNSEEN)
        write_unseen(analysis, finding, &text);
    else if (finding->kind == ALL_BEGAN)
        write_all_began(finding, &text);
    else
        write_absent(analysis, finding, &text);
    return told;
}

static json_t *known(int64_t number)
{
    return number == UNKNOWN ? NULL : json_integer(number);
}

static json_t *describe_operation(const struct operation *operation)
{
    return must_have(json_pack("{ss sI so* ss* so* ss* so* so}", "kind", operation->kind, "number",
                               (json_int_t)operation->number, "count", known(operation->count),
                               "type", operation->type, "bytes", known(operation->bytes),
                               "reduction", operation->reduction, "root", known(operation->root),
                               "backtrace", stack_as_json(operation->stack)));
}

static json_t *describe_finding(struct analysis *analysis, const struct finding *finding)
{
    json_t *const object =
        must_have(json_pack("{ss so ss si so so}", "finding", kind_names[finding->kind], "text",
                            sentence(tell_finding(analysis, finding)), "group", finding->group->id,
                            "size", finding->group->size, "waiting", ranges_of(&finding->waiters),
                            "absent", ranges_of(&finding->absent)));
    if (!finding->sides.count) {
        put(object, "operation",
            finding->operation ? describe_operation(finding->operation) : NULL);
        put(object, "backtrace", stack_as_json(finding->stack));
        return object;
    }
    json_t *const sides = must_have(json_array());
    for (size_t i = 0; i < finding->sides.count; i++) {
        const struct side *const side = finding->sides.items[i];
        json_array_append_new(sides, json_pack("{so so}", "ranks", ranges_of(&side->members),
                                               "operation", describe_operation(side->operation)));
    }
    put(object, "sides", sides);
    return object;
}

/* A finding that blames nobody adds nothing to one that does. */
static bool is_worth_telling(const struct analysis *analysis, const struct finding *finding)
{
    const struct finding *const first = analysis->findings.items[0];
    if (finding->kind != ALL_BEGAN && finding->kind != UNSEEN)
        return true;
    return finding == first || first->kind == ALL_BEGAN || first->kind == UNSEEN;
}

void describe_findings(struct analysis *analysis, json_t *account)
{
    json_t *const list = must_have(json_array());
    size_t total = 0;
    for (size_t i = 0; i < analysis->findings.count; i++)
        if (is_worth_telling(analysis, analysis->findings.items[i]) && total++ < MOST_LISTED)
            json_array_append_new(list, describe_finding(analysis, analysis->findings.items[i]));
    put_list(account, "collectives", list, total);
}
