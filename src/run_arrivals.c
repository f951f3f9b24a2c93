#include "run_arrivals.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* A sender that goes through a job's processes may reach a witness this long before the relay.
     */
    MEMORY_MS = 2000,
    /* timeout(1) signals its child and then its group, which a bare program nearly always gets as
     * one. On a busy machine, waking the relay can come between the two. */
    MERGE_MS = 40,
};

static bool is_held(const struct arrival *arrival)
{
    return arrival->receiver == RELAY && !arrival->is_settled;
}

static void forget_old(struct arrivals *arrivals, double now_ms)
{
    const struct arrival *const held = arrivals_held(arrivals, 0);
    const double oldest_ms = (held ? held->heard_ms : now_ms) - MEMORY_MS;
    size_t old = 0;
    while (old < arrivals->count && arrivals->all[old].heard_ms < oldest_ms)
        old++;
    arrivals->count -= old;
    if (old > 0)
        memmove(arrivals->all, arrivals->all + old, arrivals->count * sizeof *arrivals->all);
}

bool arrivals_add(struct arrivals *arrivals, const struct arrival *arrival)
{
    forget_old(arrivals, arrival->heard_ms);
    struct arrival *const grown = reallocarray(arrivals->all, arrivals->count + 1, sizeof *grown);
    if (!grown)
        return false;
    arrivals->all = grown;
    grown[arrivals->count++] = *arrival;
    return true;
}

struct arrival *arrivals_held(const struct arrivals *arrivals, int signal)
{
    for (size_t i = 0; i < arrivals->count; i++)
        if (is_held(&arrivals->all[i]) && (signal == 0 || arrivals->all[i].signal == signal))
            return &arrivals->all[i];
    return NULL;
}

bool arrivals_has_copy(const struct arrivals *arrivals, int signal)
{
    for (const struct arrival *each = arrivals->all; each < arrivals->all + arrivals->count; each++)
        if (each->receiver != RELAY && each->signal == signal && !each->is_settled)
            return true;
    return false;
}

static bool would_merge(const struct arrival *a, const struct arrival *b)
{
    return a->signal == b->signal && a->signal < SIGRTMIN && a->heard_ms - b->heard_ms < MERGE_MS &&
           b->heard_ms - a->heard_ms < MERGE_MS;
}

static bool is_stop(int signal)
{
    return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

static bool cancel_each_other(const struct arrival *a, const struct arrival *b)
{
    return (a->signal == SIGCONT && is_stop(b->signal)) ||
           (b->signal == SIGCONT && is_stop(a->signal));
}

/* Among the first `count`, is there an arrival at `receiver` that `arrival` would merge with? */
static bool has_twin(const struct arrivals *arrivals, size_t count, enum receiver receiver,
                     const struct arrival *arrival)
{
    for (size_t i = 0; i < count; i++)
        if (arrivals->all[i].receiver == receiver && would_merge(&arrivals->all[i], arrival))
            return true;
    return false;
}

bool arrivals_is_repeat(const struct arrivals *arrivals, const struct arrival *arrival)
{
    return has_twin(arrivals, arrivals->count, RELAY, arrival);
}

/* Also takes the copies that the witness got apart, and the relay as one. */
static bool take_copy(struct arrivals *arrivals, enum receiver witness, const struct arrival *held,
                      bool twins_only)
{
    bool is_found = false;
    for (struct arrival *each = arrivals->all; each < arrivals->all + arrivals->count; each++) {
        const bool is_copy = each->receiver == witness && !each->is_settled &&
                             each->signal == held->signal && each->value == held->value &&
                             each->heard_ms >= held->heard_ms - MEMORY_MS;
        if (is_copy && (would_merge(each, held) || (!is_found && !twins_only)))
            each->is_settled = is_found = true;
    }
    return is_found;
}

/* A stop and a SIGCONT each discard the other. Returns true if `held` is the one to go. */
static bool cancel_opposites(struct arrivals *arrivals, const struct arrival *held)
{
    for (struct arrival *each = arrivals->all; each < arrivals->all + arrivals->count; each++) {
        if (each->receiver == RELAY || !cancel_each_other(each, held))
            continue;
        if (each > held)
            return true;
        each->is_settled = true;
    }
    return false;
}

enum reach arrivals_settle(struct arrivals *arrivals, struct arrival *held)
{
    const bool echoes_group = has_twin(arrivals, (size_t)(held - arrivals->all), RELAY, held) &&
                              has_twin(arrivals, arrivals->count, WITNESS_IN_GROUP, held);
    const bool in_group = take_copy(arrivals, WITNESS_IN_GROUP, held, echoes_group);
    const bool outside_group = take_copy(arrivals, WITNESS_OUTSIDE_GROUP, held, echoes_group);
    held->is_settled = true;
    if (cancel_opposites(arrivals, held))
        return OVERTAKEN;
    if (outside_group)
        return REACHED_JOB;
    if (in_group)
        return REACHED_GROUP;
    return echoes_group ? OVERTAKEN : REACHED_RELAY;
}
