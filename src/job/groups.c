#include "job/groups.h"

#include "backtrace.h"
#include "job/fields.h"
#include "protocol/progress.h"
#include "util/collective_names.h"
#include "util/text.h"

#include <cucheck.h>

#include <inttypes.h>

/* Of a group's operations: those before the first pending one, those from it on, and the latest. */
enum { SHOWN_BEFORE = 8, SHOWN_PENDING = 24, SHOWN_LATEST = 8, MOST_STACKS = 64 };

struct description {
    const struct record *record;
    bool has_hung;
    json_t *stacks;
    uint32_t sites[MOST_STACKS];
};

static void set_stack(json_t *object, struct description *all, uint32_t site)
{
    const size_t count = json_array_size(all->stacks);
    size_t index = 0;
    while (index < count && all->sites[index] != site)
        index++;
    if (!site || index == MOST_STACKS)
        return;
    if (index == count) {
        all->sites[index] = site;
        json_array_append_new(all->stacks,
                              backtrace_of(&(struct saved_stack){&all->record->store, site}));
    }
    set_number(object, "stack", (long long)index);
}

static const char *name_progress(const struct description *all, const struct collective *operation)
{
    if (is_being_called(operation))
        return "calling";
    if (operation->stage == COLLECTIVE_CAPTURED)
        return "captured";
    if (operation->stage == COLLECTIVE_REFUSED)
        return "refused";
    if (has_collective_finished(all->record, operation))
        return "finished";
    const bool is_certain = all->has_hung && !all->record->has_lost_marks &&
                            operation->stage == COLLECTIVE_QUEUED && operation->mark;
    return is_certain ? "unfinished" : "queued";
}

static json_t *describe_operation(struct description *all, const struct collective *operation)
{
    const struct element_type type = element_type(operation->type);
    json_t *const object = json_pack("{ss}", "kind", collective_name(operation->kind));
    uint64_t bytes = 0;
    if (operation->number)
        set_number(object, "number", (long long)operation->number);
    set_number(object, "order", (long long)operation->order);
    set_number(object, "count", (long long)operation->count);
    set_text(object, "type", type.name);
    if (type.size && !__builtin_mul_overflow(operation->count, type.size, &bytes))
        set_number(object, "bytes", (long long)bytes);
    set_text(object, "reduction", reduction_name(operation->reduction));
    set_number(object, is_point_to_point(operation->kind) ? "peer" : "root", operation->peer);
    set_text(object, "progress", name_progress(all, operation));
    set_stack(object, all, operation->site);
    return object;
}

static json_t *describe_operations(struct description *all, const struct group *group)
{
    const struct collective_range range = find_collectives(all->record, group);
    json_t *const operations = json_array();
    for (uint64_t i = range.first; i < range.end; i++)
        if ((i + SHOWN_BEFORE >= range.first_pending && i < range.first_pending + SHOWN_PENDING) ||
            i + SHOWN_LATEST >= range.end)
            json_array_append_new(operations, describe_operation(all, collective_at(group, i)));
    return operations;
}

static json_t *describe_peers(const struct group *group)
{
    json_t *const peers = json_array();
    for (const struct peer *peer = group->peers; peer < group->peers + MAX_PEERS; peer++)
        if (peer->rank > 0)
            json_array_append_new(peers, json_pack("{si sI sI}", "peer", peer->rank - 1, "sends",
                                                   (json_int_t)peer->sends, "receives",
                                                   (json_int_t)peer->receives));
    return peers;
}

static json_t *describe_group(struct description *all, const struct group *group)
{
    static const char *const phases[] = {[GROUP_JOINING] = "joining",
                                         [GROUP_OPEN] = "open",
                                         [GROUP_DESTROYED] = "destroyed",
                                         [GROUP_ABORTED] = "aborted"};
    const size_t phase = group->phase;
    json_t *const object = json_object();
    char id[24];
    set_text(object, "id", group->id ? FORMAT(id, "%016" PRIx64, group->id) : NULL);
    set_number(object, "size", group->size ? group->size : -1);
    set_number(object, "rank", group->size ? group->rank : -1);
    set_text(object, "phase", phase < COUNT_OF(phases) ? phases[phase] : NULL);
    if (group->error)
        json_object_set_new(object, "error",
                            json_pack("{si ss so*}", "code", group->error, "name",
                                      cucheck_name(CUCHECK_LIB_NCCL, group->error), "time",
                                      json_time(group->error_us)));
    set_number(object, "begun", (long long)group->begun);
    if (group->has_graphs)
        json_object_set_new(object, "has_graphs", json_true());
    if (group->has_more_peers)
        json_object_set_new(object, "has_more_peers", json_true());
    json_object_set_new(object, "operations", describe_operations(all, group));
    json_object_set_new(object, "peers", describe_peers(group));
    set_stack(object, all, group->site);
    return object;
}

static bool has_pending(const struct record *record, const struct group *group)
{
    const struct collective_range range = find_collectives(record, group);
    return range.first_pending < range.end;
}

void describe_groups(json_t *state, const struct record *record, bool has_hung)
{
    const size_t count = count_groups(&record->groups);
    if (count == 0)
        return;
    struct description all = {.record = record, .has_hung = has_hung, .stacks = json_array()};
    json_t *const groups = json_array();
    /* Those with pending operations come first, and so get their stacks. */
    bool is_done[MAX_GROUPS] = {false};
    for (size_t i = 0; i < 2 * count; i++) {
        const struct group *const group = &record->groups.each[i % count];
        if (is_done[i % count] || group->phase == NO_GROUP ||
            (i < count && !has_pending(record, group)))
            continue;
        is_done[i % count] = true;
        json_array_append_new(groups, describe_group(&all, group));
    }
    json_object_set_new(state, "groups", groups);
    json_object_set_new(state, "stacks", all.stacks);
}
