/* The searches that footprint.h offers. */
#include "simulator/search.h"

#include <stdlib.h>

enum { MAX_TARGETS = 48, SPREAD_TARGETS = 8 };

bool find_access(const struct launch_window *window, access_test *is_wanted, void *context,
                 uint64_t steps, struct access *found)
{
    const struct goal goal = {window->start, window->size, is_wanted, context};
    if (search_footprint(window->footprint, &goal, found))
        return true;
    struct searcher *const searcher = start_searcher(window->launch, window->footprint, steps);
    const bool is_found = searcher && search_threads(searcher, &goal, found);
    end_searcher(searcher);
    return is_found;
}

/* Accesses of one side, whose bytes the other side is searched for. */
struct targets {
    size_t count;
    struct access each[MAX_TARGETS];
};

struct pair_search {
    const struct launch_window *windows;
    pair_test *is_wanted;
    void *context;
    struct access *found;
    unsigned side; /* that of the target */
    const struct access *target;
    struct searcher *searchers[2];
    struct targets targets[2];
};

static bool completes_pair(const struct access *access, void *context)
{
    const struct pair_search *const search = context;
    return !search->is_wanted ||
           (search->side ? search->is_wanted(access, search->target, search->context)
                         : search->is_wanted(search->target, access, search->context));
}

/* The target's bytes within its window, as the other side addresses them. */
static struct goal aim_at(struct pair_search *search, unsigned side, const struct access *target)
{
    const struct launch_window *const own = &search->windows[side];
    const uint64_t first = target->address > own->start ? target->address - own->start : 0;
    const uint64_t end = target->address + target->size - own->start;
    search->side = side;
    search->target = target;
    search->found[side] = *target;
    return (struct goal){search->windows[!side].start + first,
                         (end < own->size ? end : own->size) - first, completes_pair, search};
}

static bool match_footprints(struct pair_search *search)
{
    const struct launch_window *const window = &search->windows[0];
    for (size_t i = 0; i < window->footprint->count; i++) {
        const struct access *const access = &window->footprint->each[i];
        if (!overlaps(access, window->start, window->size))
            continue;
        const struct goal goal = aim_at(search, 0, access);
        if (search_footprint(search->windows[1].footprint, &goal, &search->found[1]))
            return true;
    }
    return false;
}

static void add_target(struct targets *targets, const struct access *access)
{
    for (size_t i = 0; i < targets->count; i++)
        if (targets->each[i].address == access->address && targets->each[i].kind == access->kind)
            return;
    if (targets->count < MAX_TARGETS)
        targets->each[targets->count++] = *access;
}

/* Where two ranges overlap, an end of one lies in the other. So the ends come first. */
static void choose_targets(const struct launch_window *window, struct targets *targets)
{
    const struct footprint *const footprint = window->footprint;
    const struct access *ends[ACCESS_ATOMIC + 1][2] = {0};
    size_t first = 0;
    size_t count = 0;
    for (size_t i = 0; i < footprint->count; i++) {
        const struct access *const access = &footprint->each[i];
        if (!overlaps(access, window->start, window->size))
            continue;
        first = count++ ? first : i;
        ends[access->kind][0] = ends[access->kind][0] ? ends[access->kind][0] : access;
        ends[access->kind][1] = access;
    }
    for (unsigned kind = 0; kind <= ACCESS_ATOMIC; kind++)
        for (unsigned end = 0; end < 2 && ends[kind][end]; end++)
            add_target(targets, ends[kind][end]);
    for (size_t part = 0; count && part < SPREAD_TARGETS; part++) {
        const struct access *const access = &footprint->each[first + count * part / SPREAD_TARGETS];
        for (size_t i = 0; i < 2 && access + i < footprint->each + footprint->count; i++)
            if (overlaps(access + i, window->start, window->size))
                add_target(targets, access + i);
    }
}

/* Takes every access that a search comes by as a target, so that the search goes on. */
static bool collect_target(const struct access *access, void *context)
{
    add_target(context, access);
    return false;
}

static bool match_by_running(struct pair_search *search)
{
    for (unsigned side = 0; side < 2; side++) {
        const struct launch_window *const window = &search->windows[side];
        struct targets *const targets = &search->targets[side];
        choose_targets(window, targets);
        if (!targets->count)
            search_threads(search->searchers[side],
                           &(struct goal){window->start, window->size, collect_target, targets},
                           &search->found[side]);
    }
    for (size_t i = 0; i < MAX_TARGETS; i++)
        for (unsigned side = 0; side < 2; side++) {
            if (i >= search->targets[side].count)
                continue;
            const struct goal goal = aim_at(search, side, &search->targets[side].each[i]);
            if (search_threads(search->searchers[!side], &goal, &search->found[!side]))
                return true;
        }
    return false;
}

bool find_access_pair(const struct launch_window windows[2], pair_test *is_wanted, void *context,
                      uint64_t steps, struct access found[2])
{
    struct pair_search *const search = calloc(1, sizeof *search);
    if (!search)
        return false;
    search->windows = windows;
    search->is_wanted = is_wanted;
    search->context = context;
    search->found = found;
    bool is_found = match_footprints(search);
    for (unsigned side = 0; side < 2 && !is_found; side++)
        search->searchers[side] =
            start_searcher(windows[side].launch, windows[side].footprint, steps / 2);
    if (search->searchers[0] && search->searchers[1])
        is_found = match_by_running(search);
    end_searcher(search->searchers[0]);
    end_searcher(search->searchers[1]);
    free(search);
    return is_found;
}
