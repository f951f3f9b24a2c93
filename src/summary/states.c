/* Reads a `state` event. Its parts are built in zeroed memory, since the pool compares bytes. */
#include "summary/process.h"

#include "summary/summary.h"

#include <stdlib.h>

enum { MOST_OPERATIONS = 1024 };

#define LONGEST_ENDING (LONGEST_ENDING_S * SECOND)

static void *zeroed(size_t count, size_t size)
{
    return must_have(calloc(count + 1, size));
}

static const char *keep_field(struct pool *pool, const json_t *object, const char *name)
{
    return pool_keep_text(pool, text_field(object, name));
}

struct group_reader {
    struct pool *pool;
    const struct stack **stacks;
    size_t stack_count;
    int size;
    int place;
};

static const struct stack *stack_of(const struct group_reader *reader, const json_t *object)
{
    const size_t index = (size_t)int_field(object, "stack");
    return index < reader->stack_count ? reader->stacks[index] : NULL;
}

static int distance_to_peer(const struct group_reader *reader, const json_t *object)
{
    const int peer = int_field(object, "peer");
    if (peer == UNKNOWN || peer >= reader->size)
        return UNKNOWN;
    return peer >= reader->place ? peer - reader->place : reader->size - (reader->place - peer);
}

/* False for one that does not wait for other ranks, or that is not understood. */
static bool read_operation(const struct group_reader *reader, const json_t *object,
                           struct operation *operation)
{
    if (field_is(object, "progress", "refused") || field_is(object, "progress", "captured") ||
        count_field(object, "number") < 1 || !*text_field(object, "kind"))
        return false;
    operation->kind = keep_field(reader->pool, object, "kind");
    operation->type = keep_field(reader->pool, object, "type");
    operation->reduction = keep_field(reader->pool, object, "reduction");
    operation->stack = stack_of(reader, object);
    operation->number = count_field(object, "number");
    operation->count = count_field(object, "count");
    operation->bytes = count_field(object, "bytes");
    operation->root = int_field(object, "root");
    operation->peer_distance = distance_to_peer(reader, object);
    operation->is_send = field_is(object, "kind", "send");
    operation->is_receive = field_is(object, "kind", "receive");
    operation->progress = field_is(object, "progress", "finished")     ? FINISHED
                          : field_is(object, "progress", "unfinished") ? UNFINISHED
                          : field_is(object, "progress", "calling")    ? CALLING
                                                                       : QUEUED;
    return true;
}

/* Returns the order of the first that is not known to have finished. */
static int64_t read_operations(const struct group_reader *reader, const json_t *array,
                               struct group_state *state)
{
    const size_t most =
        json_array_size(array) < MOST_OPERATIONS ? json_array_size(array) : MOST_OPERATIONS;
    struct operation *const operations = zeroed(most, sizeof *operations);
    int64_t order = UNKNOWN;
    size_t count = 0;
    for (size_t i = 0; i < most; i++) {
        if (!read_operation(reader, json_array_get(array, i), &operations[count]))
            continue;
        if (operations[count++].progress != FINISHED && order == UNKNOWN)
            order = count_field(json_array_get(array, i), "order");
    }
    state->operations = pool_keep(reader->pool, operations, count * sizeof *operations);
    state->operation_count = count;
    free(operations);
    return order;
}

static int by_distance(const void *one, const void *other)
{
    return ORDER_OF(((const struct peer_counts *)one)->distance,
                    ((const struct peer_counts *)other)->distance);
}

static void read_peers(const struct group_reader *reader, const json_t *array,
                       struct group_state *state)
{
    const size_t count = json_array_size(array);
    struct peer_counts *const peers = zeroed(count, sizeof *peers);
    for (size_t i = 0; i < count; i++) {
        const json_t *const peer = json_array_get(array, i);
        peers[i] = (struct peer_counts){distance_to_peer(reader, peer), count_field(peer, "sends"),
                                        count_field(peer, "receives")};
    }
    qsort(peers, count, sizeof *peers, by_distance);
    state->peers = pool_keep(reader->pool, peers, count * sizeof *peers);
    state->peer_count = count;
    free(peers);
}

static void read_group(struct group_reader *reader, const json_t *group, struct state *into)
{
    reader->size = int_field(group, "size");
    reader->place = int_field(group, "rank");
    const json_t *const error = json_object_get(group, "error");
    if (*text_field(error, "name") &&
        (!into->nccl_error || time_field(error, "time") < into->nccl_error_time)) {
        into->nccl_error = keep_field(reader->pool, error, "name");
        into->nccl_error_time = time_field(error, "time");
    }
    if (!*text_field(group, "id") || reader->place == UNKNOWN || reader->place >= reader->size)
        return;
    struct group_state *const state = zeroed(1, sizeof *state);
    state->size = reader->size;
    state->phase = field_is(group, "phase", "joining")     ? JOINING
                   : field_is(group, "phase", "destroyed") ? DESTROYED
                   : field_is(group, "phase", "aborted")   ? ABORTED
                                                           : OPEN;
    state->has_graphs = flag_field(group, "has_graphs");
    state->has_more_peers = flag_field(group, "has_more_peers");
    state->begun = count_field(group, "begun");
    state->stack = state->phase == JOINING ? stack_of(reader, group) : NULL;
    const int64_t order = read_operations(reader, json_object_get(group, "operations"), state);
    read_peers(reader, json_object_get(group, "peers"), state);
    into->groups[into->group_count++] =
        (struct membership){keep_field(reader->pool, group, "id"),
                            pool_keep(reader->pool, state, sizeof *state), reader->place, order};
    free(state);
}

static void read_groups(struct pool *pool, const json_t *event, struct state *state)
{
    const json_t *const stacks = json_object_get(event, "stacks");
    const json_t *const groups = json_object_get(event, "groups");
    if (json_array_size(groups) == 0)
        return;
    struct group_reader reader = {.pool = pool, .stack_count = json_array_size(stacks)};
    reader.stacks = zeroed(reader.stack_count, sizeof(void *));
    for (size_t i = 0; i < reader.stack_count; i++)
        reader.stacks[i] = keep_stack(pool, json_array_get(stacks, i));
    state->groups = must_have(calloc(json_array_size(groups), sizeof *state->groups));
    for (size_t i = 0; i < json_array_size(groups); i++)
        read_group(&reader, json_array_get(groups, i), state);
    free(reader.stacks);
}

/* "pt_autograd_3" and "cuda00001400006" have numbers that differ from rank to rank. */
static const char *keep_thread_name(struct pool *pool, const json_t *set)
{
    char name[32];
    size_t length = strlen(FORMAT(name, "%s", text_field(set, "name")));
    while (length > 1 && strchr("0123456789 _-:/", name[length - 1]))
        name[--length] = '\0';
    return pool_keep_text(pool, name);
}

static const struct threads *read_threads(struct pool *pool, const json_t *object)
{
    const json_t *const array = json_object_get(object, "stacks");
    const size_t count = json_array_size(array);
    struct thread_set *const sets = zeroed(count, sizeof *sets);
    for (size_t i = 0; i < count; i++) {
        const json_t *const set = json_array_get(array, i);
        const size_t id_count = json_array_size(json_object_get(set, "ids"));
        sets[i].stack = keep_stack(pool, json_object_get(set, "backtrace"));
        sets[i].name = keep_thread_name(pool, set);
        sets[i].count = id_count ? id_count : 1;
        sets[i].is_main = flag_field(set, "is_main");
        sets[i].is_running = flag_field(set, "is_running");
    }
    struct threads *const threads = zeroed(1, sizeof *threads);
    threads->where = keep_field(pool, object, "where");
    threads->problem = keep_field(pool, object, "problem");
    threads->sets = pool_keep(pool, sets, count * sizeof *sets);
    threads->set_count = count;
    threads->idle = int_field(object, "idle");
    const struct threads *const kept = pool_keep(pool, threads, sizeof *threads);
    free(threads);
    free(sets);
    return kept;
}

static void read_failed_call(struct pool *pool, const json_t *object, struct state *state)
{
    const struct failed_call call = {keep_field(pool, object, "function"),
                                     keep_field(pool, object, "name"),
                                     keep_stack(pool, json_object_get(object, "backtrace"))};
    if (!call.function || !call.name)
        return;
    state->failed_call = pool_keep(pool, &call, sizeof call);
    state->failed_time = time_field(object, "time");
    state->failed_bytes = count_field(object, "bytes");
}

void drop_state(struct process *process)
{
    if (process->state.reason == STALLED)
        process->threads = NULL;
    free(process->state.groups);
    process->state = (struct state){0};
}

/* Stacks stay good for as long as the process has queued no more work. */
static void update_threads(struct pool *pool, struct process *process, const json_t *object)
{
    const struct state *const state = &process->state;
    if (json_is_object(object) &&
        (!process->threads || json_array_size(json_object_get(object, "stacks")))) {
        process->threads = read_threads(pool, object);
        process->threads_time =
            time_field(object, "time") ? time_field(object, "time") : state->time;
    }
    if (state->idle != UNKNOWN && state->time - state->idle > process->threads_time + 2 * SECOND)
        process->threads = NULL;
}

/* What ranks do once a hang or a signal has begun to end the job says nothing of the cause. */
static bool is_better(const struct state *state, const struct process *process)
{
    const struct state *const old = &process->state;
    if (state->reason == STALLED && (process->has_ended || state->time < old->time))
        return false;
    if (old->reason != AT_HANG && old->reason != AT_SIGNAL)
        return true;
    return (old->reason == AT_SIGNAL && state->reason == AT_HANG) ||
           state->time - state->idle > old->time + LONGEST_ENDING;
}

void add_state(struct account *account, struct process *process, const json_t *event)
{
    const json_t *const waiting = json_object_get(event, "waiting");
    struct state state = {.reason = field_is(event, "reason", "ended")    ? AT_END
                                    : field_is(event, "reason", "signal") ? AT_SIGNAL
                                    : field_is(event, "reason", "hang")   ? AT_HANG
                                                                          : STALLED,
                          .time = time_field(event, "time"),
                          .idle = duration_field(event, "idle_s"),
                          .waited = duration_field(waiting, "seconds"),
                          .waiting_in = keep_field(&account->pool, waiting, "function")};
    process->uses_cuda |= flag_field(event, "uses_cuda");
    if (process->asked && state.idle != UNKNOWN &&
        state.time - state.idle > process->asked + LONGEST_ENDING)
        process->asked = process->asked_to_end = 0;
    if (state.reason == AT_SIGNAL && (!process->asked || state.time < process->asked)) {
        process->asked = state.time;
        process->asked_to_end = int_field(event, "signal") > 0 ? int_field(event, "signal") : 0;
    }
    if (!is_better(&state, process))
        return;
    read_failed_call(&account->pool, json_object_get(event, "failed_call"), &state);
    read_groups(&account->pool, event, &state);
    free(process->state.groups);
    process->state = state;
    update_threads(&account->pool, process, json_object_get(event, "threads"));
}
