/* Where the threads were, with equal stacks put together across ranks. */
#include "summary/describe.h"

#include "util/hash.h"

void describe_places(struct analysis *analysis, json_t *account)
{
    const struct list places = sort_by_place(&analysis->arena, &analysis->members);
    json_t *const list = must_have(json_array());
    for (size_t i = 0; i < places.count && i < MOST_LISTED; i++) {
        const struct list *const members = places.items[i];
        json_t *const object = must_have(json_pack(
            "{ss so}", "where", member_at(members, 0)->main->threads->where, "text",
            sentence(phrase("%s %s", name_members(members).text, tell_place(members).text))));
        put_members(object, members);
        json_array_append_new(list, object);
    }
    put_list(account, "places", list, places.count);
}

struct thread_group {
    const struct thread_set *first;
    struct list members;
    size_t thread_count;
    size_t position;
    bool is_workers;
    bool has_subject;
    bool has_one_name;
};

struct census {
    struct list groups;
    struct table by_stack;
    struct list troubled; /* members with a problem */
    const char *problem;
    int64_t idle;
};

static void count_set(struct analysis *analysis, struct census *census, struct member *member,
                      const struct thread_set *set, bool is_workers)
{
    const uint64_t key = hash_number((uintptr_t)set->stack, 2U * is_workers + set->is_main);
    struct thread_group *group = table_get(&census->by_stack, key);
    if (!group) {
        group = arena_allocate(&analysis->arena, sizeof *group);
        *group = (struct thread_group){.first = set,
                                       .position = census->groups.count,
                                       .is_workers = is_workers,
                                       .has_one_name = true};
        table_put(&analysis->arena, &census->by_stack, key, group);
        list_add(&analysis->arena, &census->groups, group);
    }
    group->thread_count += set->count;
    group->has_subject |= member == analysis->subject;
    group->has_one_name &= set->name == group->first->name;
    if (!group->members.count || member_at(&group->members, group->members.count - 1) != member)
        list_add(&analysis->arena, &group->members, member);
}

static void count_member(struct analysis *analysis, struct census *census, struct member *member)
{
    bool has_problem = false;
    for (size_t i = 0; i < member->processes.count; i++) {
        const struct process *const process = member->processes.items[i];
        const struct threads *const threads = process->threads;
        if (!threads)
            continue;
        for (size_t j = 0; j < threads->set_count; j++)
            count_set(analysis, census, member, &threads->sets[j], process != member->main);
        census->idle += threads->idle > 0 ? threads->idle : 0;
        census->problem = census->problem ? census->problem : threads->problem;
        has_problem |= threads->problem != NULL;
    }
    if (has_problem)
        list_add(&analysis->arena, &census->troubled, member);
}

static int interest_of(const struct thread_group *group)
{
    return 8 * (group->first->is_main && !group->is_workers) +
           4 * (own_frame(group->first->stack) != NULL) + 2 * group->has_subject +
           !group->is_workers;
}

static int by_rarity(const void *one, const void *other)
{
    const struct thread_group *const a = *(struct thread_group *const *)one;
    const struct thread_group *const b = *(struct thread_group *const *)other;
    if (a->members.count != b->members.count)
        return ORDER_OF(a->members.count, b->members.count);
    const int by_interest = interest_of(b) - interest_of(a);
    return by_interest ? by_interest : ORDER_OF(a->position, b->position);
}

static struct phrase name_threads(const struct thread_group *group)
{
    const struct phrase who = name_members(&group->members);
    const size_t count = group->thread_count;
    const char *const plural = count == 1 ? "" : "s";
    if (group->first->is_main && group->is_workers)
        return phrase("%zu worker%s of %s", count, plural, who.text);
    if (group->first->is_main && count == group->members.count)
        return phrase("the main thread%s of %s", plural, who.text);
    const struct phrase name = group->has_one_name && group->first->name
                                   ? phrase(" \"%s\"", group->first->name)
                                   : (struct phrase){""};
    return phrase("%zu thread%s%s of %s%s", count, plural, name.text,
                  group->is_workers ? "workers of " : "", who.text);
}

void describe_stacks(struct analysis *analysis, json_t *account)
{
    struct census census = {0};
    for (size_t i = 0; i < analysis->members.count; i++)
        count_member(analysis, &census, member_at(&analysis->members, i));
    list_sort(&census.groups, by_rarity);
    json_t *const list = must_have(json_array());
    for (size_t i = 0; i < census.groups.count && i < MOST_LISTED; i++) {
        const struct thread_group *const group = census.groups.items[i];
        json_array_append_new(
            list, json_pack("{so so sI sb sb so}", "text", sentence(name_threads(group)), "ranks",
                            ranges_of(&group->members), "threads", (json_int_t)group->thread_count,
                            "is_main", group->first->is_main, "is_worker", group->is_workers,
                            "backtrace", stack_as_json(group->first->stack)));
    }
    put_list(account, "threads", list, census.groups.count);
    put(account, "idle_threads", json_integer(census.idle));
    if (census.problem)
        put(account, "threads_problem",
            sentence(phrase("%s: %s", name_members(&census.troubled).text, census.problem)));
}
