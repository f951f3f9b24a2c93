/* Naming sets of ranks, in a few words however many they are. */
#include "summary/words.h"

enum { RANGES_NAMED = 6, PROCESSES_NAMED = 2, HOSTS_NAMED = 3 };

static void add_range(json_t *ranges, json_int_t first, json_int_t last)
{
    if (first <= last)
        json_array_append_new(ranges, must_have(json_pack("[II]", first, last)));
}

static size_t count_ranked(const struct list *members)
{
    size_t count = members->count;
    while (count && member_at(members, count - 1)->rank == UNKNOWN)
        count--;
    return count;
}

json_t *ranges_of(const struct list *members)
{
    json_t *const ranges = must_have(json_array());
    const size_t count = count_ranked(members);
    for (size_t first = 0, i = 0; i < count; i++)
        if (i + 1 == count || member_at(members, i + 1)->rank - 1 > member_at(members, i)->rank) {
            add_range(ranges, member_at(members, first)->rank, member_at(members, i)->rank);
            first = i + 1;
        }
    return ranges;
}

json_t *ranges_beside(const struct list *members, int64_t job_size)
{
    json_t *const ranges = must_have(json_array());
    const size_t count = count_ranked(members);
    json_int_t next = 0;
    for (size_t i = 0; i < count; i++) {
        add_range(ranges, next, member_at(members, i)->rank - 1);
        next = member_at(members, i)->rank + 1LL;
    }
    add_range(ranges, next, job_size - 1);
    return ranges;
}

struct phrase name_ranges(const json_t *ranges)
{
    struct phrase list;
    struct text text = text_in(list.text, sizeof list.text);
    json_int_t total = 0;
    json_int_t left_out = 0;
    for (size_t i = 0; i < json_array_size(ranges); i++) {
        const json_int_t first = json_integer_value(json_array_get(json_array_get(ranges, i), 0));
        const json_int_t last = json_integer_value(json_array_get(json_array_get(ranges, i), 1));
        total += last - first + 1;
        if (i >= RANGES_NAMED)
            left_out += last - first + 1;
        else if (first == last)
            text_printf(&text, "%s%lld", i ? ", " : "", first);
        else
            text_printf(&text, "%s%lld-%lld", i ? ", " : "", first, last);
    }
    if (left_out)
        text_printf(&text, " and %lld more", left_out);
    return phrase("rank%s %s", total == 1 ? "" : "s", list.text);
}

struct phrase name_member(const struct member *member)
{
    const struct process *const main = member->main;
    if (member->rank != UNKNOWN)
        return phrase("rank %d", member->rank);
    const struct phrase name =
        main->pid == UNKNOWN ? phrase("a process") : phrase("process %d", main->pid);
    return main->host ? phrase("%s on %s", name.text, main->host) : name;
}

struct phrase name_members(const struct list *members)
{
    struct phrase name;
    struct text text = text_in(name.text, sizeof name.text);
    const size_t ranked = count_ranked(members);
    if (ranked) {
        json_t *const ranges = ranges_of(members);
        text_add(&text, name_ranges(ranges).text);
        json_decref(ranges);
    }
    for (size_t i = ranked; i < members->count && i < ranked + PROCESSES_NAMED; i++)
        text_printf(&text, "%s%s",
                    i == 0                    ? ""
                    : i + 1 == members->count ? " and "
                                              : ", ",
                    name_member(member_at(members, i)).text);
    if (members->count > ranked + PROCESSES_NAMED)
        text_printf(&text, " and %zu more", members->count - ranked - PROCESSES_NAMED);
    return name;
}

static json_t *hosts_of(const struct list *members)
{
    struct arena scratch = {0};
    struct table seen = {0};
    json_t *const hosts = must_have(json_array());
    for (size_t i = 0; i < members->count; i++) {
        const char *const host = member_at(members, i)->main->host;
        if (!host || table_get(&seen, (uintptr_t)host))
            continue;
        table_put(&scratch, &seen, (uintptr_t)host, hosts);
        json_array_append_new(hosts, json_string(host));
    }
    arena_free(&scratch);
    return hosts;
}

struct phrase name_with_hosts(const struct list *members)
{
    struct phrase name = name_members(members);
    if (count_ranked(members) < members->count)
        return name;
    struct text text = {name.text, sizeof name.text, strlen(name.text)};
    json_t *const hosts = hosts_of(members);
    const size_t count = json_array_size(hosts);
    const size_t named = count > HOSTS_NAMED ? HOSTS_NAMED - 1 : count;
    for (size_t i = 0; i < named; i++)
        text_printf(&text, "%s%.64s",
                    i == 0           ? " on "
                    : i + 1 == count ? " and "
                                     : ", ",
                    json_string_value(json_array_get(hosts, i)));
    if (named < count)
        text_printf(&text, " and %zu more hosts", count - named);
    json_decref(hosts);
    return name;
}

void put_members(json_t *object, const struct list *members)
{
    put(object, "ranks", ranges_of(members));
    put(object, "count", json_integer((json_int_t)members->count));
    put(object, "hosts", hosts_of(members));
    if (count_ranked(members) == members->count)
        return;
    json_t *const processes = must_have(json_array());
    for (size_t i = count_ranked(members); i < members->count; i++) {
        const struct process *const main = member_at(members, i)->main;
        json_array_append_new(processes,
                              json_pack("{ss* si}", "host", main->host, "pid", main->pid));
    }
    put(object, "processes", processes);
}
