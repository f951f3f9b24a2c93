#include "summary/attempts.h"

/* With no events, only a pause between their reports tells a rank's restart from its worker. */
#define RESTART_PAUSE (30 * SECOND)

/* A process with no rank belongs to an attempt if it ran within this time of it. */
#define NEARBY (60 * SECOND)

/* One rank's processes in one attempt. */
struct life {
    const struct process *first;
    size_t position;   /* of the latest */
    int64_t last_seen; /* of any */
    bool has_ended;    /* all of them have */
    int64_t groups_ended;
};

static int by_start(const void *one, const void *other)
{
    const struct process *const a = *(struct process *const *)one;
    const struct process *const b = *(struct process *const *)other;
    return a->started != b->started ? ORDER_OF(a->started, b->started) : ORDER_OF(a->pid, b->pid);
}

static int attempts_by_start(const void *one, const void *other)
{
    return ORDER_OF((*(struct attempt *const *)one)->started,
                    (*(struct attempt *const *)other)->started);
}

static uint64_t job_of(const void *item)
{
    return (uintptr_t)((const struct process *)item)->job;
}

static void join(struct arena *arena, struct attempt *attempt, struct process *process)
{
    if (attempt->processes.count == 0)
        attempt->started = process->started;
    if (process->last_seen > attempt->last_seen)
        attempt->last_seen = process->last_seen;
    list_add(arena, &attempt->processes, process);
}

static void add_attempt(struct arena *arena, struct list *attempts, const struct list *processes,
                        size_t first, size_t end)
{
    struct attempt *const attempt = arena_allocate(arena, sizeof *attempt);
    for (size_t i = first; i < end; i++)
        join(arena, attempt, processes->items[i]);
    list_add(arena, attempts, attempt);
}

static bool is_restart(const struct life *life, const struct process *process)
{
    const struct process *const first = life->first;
    if (life->groups_ended && process->state.group_count && process->started > life->groups_ended)
        return true; /* by a wrapper that lives on */
    if (process->started <= life->last_seen)
        return false;
    if (life->has_ended || process->host != first->host)
        return true;
    if (process->has_events && first->has_events)
        return process->command == first->command && process->started > life->last_seen + SECOND;
    return process->started > life->last_seen + RESTART_PAUSE;
}

static void extend(struct life *life, const struct process *process, size_t position)
{
    life->has_ended = process->has_ended && (!life->first || life->has_ended);
    life->first = life->first ? life->first : process;
    life->position = position;
    life->last_seen = process->last_seen > life->last_seen ? process->last_seen : life->last_seen;
    if (process->state.group_count && process->has_ended)
        life->groups_ended = process->ended;
}

static int64_t start_of(const struct list *processes, size_t position)
{
    return ((const struct process *)processes->items[position])->started;
}

/* Ranks that left nothing in the old attempt may have started before the one that shows the
 * restart. So the new attempt begins after the longest pause since that rank was last seen. */
static size_t find_cut(const struct list *processes, const struct life *life, size_t restart)
{
    size_t cut = restart;
    for (size_t i = restart; i > life->position && start_of(processes, i) > life->last_seen; i--)
        if (start_of(processes, i) - start_of(processes, i - 1) >
            start_of(processes, cut) - start_of(processes, cut - 1))
            cut = i;
    return cut;
}

static void divide_ranks(struct arena *arena, const struct list *processes, struct list *attempts)
{
    struct table lives = {0};
    size_t first = 0;
    for (size_t i = 0; i < processes->count; i++) {
        const struct process *const process = processes->items[i];
        if (process->worker_of != UNKNOWN)
            continue;
        struct life *life = table_get(&lives, (uint64_t)process->rank);
        if (!life) {
            life = arena_allocate(arena, sizeof *life);
            table_put(arena, &lives, (uint64_t)process->rank, life);
        } else if (life->position >= first && is_restart(life, process)) {
            const size_t cut = find_cut(processes, life, i);
            add_attempt(arena, attempts, processes, first, cut);
            first = cut;
        }
        if (life->position < first)
            *life = (struct life){0};
        extend(life, process, i);
    }
    add_attempt(arena, attempts, processes, first, processes->count);
}

/* With no ranks to go by, a new attempt begins once every process has ended. */
static void divide_others(struct arena *arena, const struct list *processes, struct list *attempts)
{
    struct life all = {0};
    size_t first = 0;
    for (size_t i = 0; i < processes->count; i++) {
        const struct process *const process = processes->items[i];
        if (process->worker_of != UNKNOWN)
            continue;
        if (all.has_ended && process->started > all.last_seen) {
            add_attempt(arena, attempts, processes, first, i);
            first = i;
        }
        extend(&all, process, i);
    }
    if (processes->count)
        add_attempt(arena, attempts, processes, first, processes->count);
}

static struct attempt *attempt_around(const struct list *attempts, const struct process *process)
{
    if (attempts->count == 0)
        return NULL;
    size_t low = 0;
    for (size_t high = attempts->count; high - low > 1;) {
        const size_t middle = low + (high - low) / 2;
        if (((struct attempt *)attempts->items[middle])->started <= process->last_seen)
            low = middle;
        else
            high = middle;
    }
    struct attempt *const attempt = attempts->items[low];
    const bool is_near = process->last_seen >= attempt->started - NEARBY &&
                         process->started <= attempt->last_seen + NEARBY;
    return is_near || process->worker_of != UNKNOWN ? attempt : NULL;
}

struct list find_attempts(struct arena *arena, const struct list *processes)
{
    struct list ranked = {0};
    struct list others = {0};
    for (size_t i = 0; i < processes->count; i++) {
        struct process *const process = processes->items[i];
        list_add(arena, process->rank == UNKNOWN ? &others : &ranked, process);
    }
    list_sort(&ranked, by_start);
    list_sort(&others, by_start);

    struct list attempts = {0};
    const struct list jobs = list_partition(arena, &ranked, job_of);
    for (size_t i = 0; i < jobs.count; i++)
        divide_ranks(arena, jobs.items[i], &attempts);
    list_sort(&attempts, attempts_by_start);

    struct list apart = {0};
    for (size_t i = 0; i < others.count; i++) {
        struct process *const process = others.items[i];
        struct attempt *const attempt = attempt_around(&attempts, process);
        if (attempt)
            join(arena, attempt, process);
        else if (process->uses_cuda || ranked.count == 0)
            list_add(arena, &apart, process);
    }
    const struct list other_jobs = list_partition(arena, &apart, job_of);
    for (size_t i = 0; i < other_jobs.count; i++)
        divide_others(arena, other_jobs.items[i], &attempts);
    list_sort(&attempts, attempts_by_start);
    return attempts;
}
