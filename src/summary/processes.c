/* Finds the process that a line belongs to. Pids are used again, above all in containers. */
#include "summary/process.h"

#include "summary/summary.h"
#include "util/hash.h"

#include <stdlib.h>

/* A process may report before it is first seen, and its last report may be written after its end.
 */
#define REPORT_SLACK (15 * SECOND)

struct account *account_new(void)
{
    return must_have(calloc(1, sizeof(struct account)));
}

void account_free(struct account *account)
{
    for (size_t i = 0; i < account->processes.count; i++)
        drop_state(account->processes.items[i]);
    for (size_t i = 0; i < account->report_kinds.count; i++) {
        const struct report_kind *const kind = account->report_kinds.items[i];
        for (size_t j = 0; j < kind->samples.count; j++)
            free(((struct sample *)kind->samples.items[j])->json);
    }
    arena_free(&account->pool.arena);
    free(account);
}

/* With a `started` of 0, it is the key of the latest process that had this pid and rank. */
static uint64_t key_of(const json_t *line, int rank, int64_t started)
{
    const uint64_t hash = hash_string((uint64_t)int_field(line, "pid"), text_field(line, "host"));
    return hash_number(hash_number(hash, (uint64_t)rank), (uint64_t)started);
}

static struct process *find(const struct account *account, const json_t *line, int64_t started)
{
    const int rank = int_field(line, "rank");
    struct process *process = table_get(&account->processes_by_key, key_of(line, rank, started));
    if (process)
        return process;
    process = table_get(&account->processes_by_key, key_of(line, UNKNOWN, started));
    const bool fits =
        process && (rank == UNKNOWN || process->rank == UNKNOWN || process->rank == rank);
    return fits ? process : NULL;
}

static void remember(struct account *account, const json_t *line, struct process *process)
{
    struct arena *const arena = &account->pool.arena;
    struct table *const table = &account->processes_by_key;
    table_put(arena, table, key_of(line, int_field(line, "rank"), 0), process);
    table_put(arena, table, key_of(line, UNKNOWN, 0), process);
    if (process->has_events)
        table_put(arena, table, key_of(line, UNKNOWN, process->started), process);
}

static struct process *add_process(struct account *account, const json_t *line, int64_t started)
{
    struct process *const process = arena_allocate(&account->pool.arena, sizeof *process);
    *process = (struct process){.host = pool_keep_text(&account->pool, text_field(line, "host")),
                                .pid = int_field(line, "pid"),
                                .rank = UNKNOWN,
                                .job_size = UNKNOWN,
                                .worker_of = UNKNOWN,
                                .device = UNKNOWN,
                                .exit_status = UNKNOWN,
                                .clock_error = UNKNOWN,
                                .started = started};
    list_add(&account->pool.arena, &account->processes, process);
    return process;
}

static struct process *process_of_report(struct account *account, const json_t *report)
{
    const int64_t time = time_field(report, "time");
    struct process *const process = find(account, report, 0);
    if (!process || (time && process->has_events && time < process->started - REPORT_SLACK) ||
        (process->has_ended && time > process->ended + REPORT_SLACK))
        return add_process(account, report, time);
    return process;
}

static struct process *process_of_event(struct account *account, const json_t *event)
{
    int64_t started = time_field(event, "started");
    struct process *process = find(account, event, started);
    if (process && process->has_events)
        return process;
    started = started ? started : time_field(event, "time");
    process = find(account, event, 0);
    if (!process || process->has_events || process->last_seen < started - REPORT_SLACK)
        process = add_process(account, event, started);
    process->has_events = true;
    process->started = started;
    return process;
}

static void take_number(int *number, const json_t *line, const char *name)
{
    if (int_field(line, name) != UNKNOWN)
        *number = int_field(line, name);
}

static void take_text(struct pool *pool, const char **text, const json_t *line, const char *name)
{
    if (*text_field(line, name))
        *text = pool_keep_text(pool, text_field(line, name));
}

static void take_common_fields(struct pool *pool, struct process *process, const json_t *line)
{
    const int64_t time = time_field(line, "time");
    const int64_t clock_error = duration_field(line, "clock_error_s");
    take_number(&process->rank, line, "rank");
    take_number(&process->job_size, line, "ranks");
    take_number(&process->worker_of, line, "worker_of");
    take_number(&process->device, line, "device");
    take_text(pool, &process->job, line, "job");
    take_text(pool, &process->command, line, "command");
    take_text(pool, &process->device_name, line, "device_name");
    take_text(pool, &process->device_bus, line, "device_bus");
    process->clock_error = clock_error > process->clock_error ? clock_error : process->clock_error;
    process->last_seen = time > process->last_seen ? time : process->last_seen;
}

static void add_end(struct process *process, const json_t *event)
{
    process->has_ended = true;
    process->ended = time_field(event, "time");
    take_number(&process->exit_status, event, "exit_status");
    take_number(&process->signal, event, "signal");
    take_number(&process->asked_to_end, event, "asked_to_end");
    if (process->state.reason == STALLED)
        drop_state(process);
}

void account_add(struct account *account, const json_t *line)
{
    const bool is_report = !json_object_get(line, "event") && *text_field(line, "name") &&
                           !field_is(line, "origin", "summary");
    const bool is_state = field_is(line, "event", "state");
    const bool is_end = field_is(line, "event", "end");
    struct process *const dismissed = field_is(line, "event", "dismissed")
                                          ? find(account, line, time_field(line, "started"))
                                          : NULL;
    if (dismissed)
        dismissed->is_dismissed = true;
    if (!is_report && !is_state && !is_end && !field_is(line, "event", "start"))
        return;
    struct process *const process =
        is_report ? process_of_report(account, line) : process_of_event(account, line);
    take_common_fields(&account->pool, process, line);
    remember(account, line, process);
    if (is_report)
        add_report(account, process, line);
    else if (is_state)
        add_state(account, process, line);
    else if (is_end)
        add_end(process, line);
}
