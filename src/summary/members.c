/* Gathers an attempt's processes into ranks. */
#include "summary/analysis.h"

#include "util/hash.h"

int members_by_rank(const void *one, const void *other)
{
    const struct member *const a = *(struct member *const *)one;
    const struct member *const b = *(struct member *const *)other;
    if (a->rank != b->rank)
        return ORDER_OF((unsigned)a->rank, (unsigned)b->rank);
    const int by_host =
        strcmp(a->main->host ? a->main->host : "", b->main->host ? b->main->host : "");
    return by_host ? by_host : ORDER_OF(a->main->pid, b->main->pid);
}

static uint64_t pid_key(const struct process *process, int pid)
{
    return hash_number((uintptr_t)process->host, (uint64_t)pid);
}

/* The process that does the rank's work weighs most, beside a wrapper or a worker. */
static int weight_of(const struct process *process)
{
    return 4 * (process->state.group_count > 0) + 2 * process->uses_cuda +
           (process->worker_of == UNKNOWN);
}

/* Of two that weigh the same, the later is inside the other, unless it only helped for a while. */
static bool is_more_main(const struct process *process, const struct process *main)
{
    if (weight_of(process) != weight_of(main))
        return weight_of(process) > weight_of(main);
    const bool has_helped = process->exit_status == 0 && process->ended < main->last_seen;
    return process->worker_of == UNKNOWN && !has_helped;
}

static void add_process(struct analysis *analysis, struct member *member, struct process *process)
{
    list_add(&analysis->arena, &member->processes, process);
    if (!member->main || is_more_main(process, member->main))
        member->main = process;
}

static struct member *add_member(struct analysis *analysis, int rank)
{
    struct member *const member = arena_allocate(&analysis->arena, sizeof *member);
    member->rank = rank;
    list_add(&analysis->arena, &analysis->members, member);
    return member;
}

struct gathering {
    struct table by_rank;
    struct table by_pid; /* only those that have a worker with no rank */
    bool has_real_work;  /* some process has a rank, or uses CUDA */
};

static struct member *member_for(struct analysis *analysis, struct gathering *gathering,
                                 const struct process *process)
{
    if (process->rank != UNKNOWN) {
        struct member *member = table_get(&gathering->by_rank, (uint64_t)process->rank);
        if (!member) {
            member = add_member(analysis, process->rank);
            table_put(&analysis->arena, &gathering->by_rank, (uint64_t)process->rank, member);
        }
        return member;
    }
    if (process->worker_of != UNKNOWN) {
        struct member *const parent =
            table_get(&gathering->by_pid, pid_key(process, process->worker_of));
        return parent || !process->uses_cuda ? parent : add_member(analysis, UNKNOWN);
    }
    if (process->uses_cuda || !gathering->has_real_work)
        return add_member(analysis, UNKNOWN);
    analysis->has_launcher_failed |= process->exit_status > 0;
    analysis->has_launcher_succeeded |= process->exit_status == 0 && !process->asked_to_end;
    return NULL;
}

static bool is_unranked_worker(const struct process *process)
{
    return process->rank == UNKNOWN && process->worker_of != UNKNOWN;
}

static void gather(struct analysis *analysis)
{
    const struct list *const processes = &analysis->attempt->processes;
    struct gathering gathering = {0};
    bool has_unranked_workers = false;
    for (size_t i = 0; i < processes->count; i++) {
        const struct process *const process = processes->items[i];
        gathering.has_real_work |= process->rank != UNKNOWN || process->uses_cuda;
        has_unranked_workers |= is_unranked_worker(process);
    }
    for (int workers = 0; workers <= has_unranked_workers; workers++)
        for (size_t i = 0; i < processes->count; i++) {
            struct process *const process = processes->items[i];
            struct member *const member = is_unranked_worker(process) == workers
                                              ? member_for(analysis, &gathering, process)
                                              : NULL;
            if (member)
                add_process(analysis, member, process);
            if (member && has_unranked_workers)
                table_put(&analysis->arena, &gathering.by_pid, pid_key(process, process->pid),
                          member);
        }
}

void find_members(struct analysis *analysis)
{
    gather(analysis);
    list_sort(&analysis->members, members_by_rank);
    int64_t ranked = 0;
    for (size_t i = 0; i < analysis->members.count; i++) {
        struct member *const member = member_at(&analysis->members, i);
        const struct process *const main = member->main;
        judge_member(member);
        analysis->has_events |= main->has_events;
        analysis->job = analysis->job ? analysis->job : main->job;
        if (member->ending == NO_END && main->has_events && !member->was_asked)
            list_add(&analysis->arena, &analysis->unended, member);
        if (member->rank == UNKNOWN)
            continue;
        ranked++;
        const int64_t size = main->job_size > member->rank ? main->job_size : member->rank + 1LL;
        analysis->job_size = size > analysis->job_size ? size : analysis->job_size;
    }
    analysis->silent_count = analysis->is_partial ? 0 : analysis->job_size - ranked;
}

int64_t clock_margin(const struct member *a, const struct member *b)
{
    if (a->main->host == b->main->host)
        return 0;
    return (a->main->clock_error == UNKNOWN ? CLOCK_ERROR : a->main->clock_error) +
           (b->main->clock_error == UNKNOWN ? CLOCK_ERROR : b->main->clock_error);
}
