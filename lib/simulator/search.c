/* An instruction's address mostly grows with each coordinate of a thread. So the search starts at
 * the thread with the lowest address, and tries steps of each power of two along each coordinate,
 * the longest first. It keeps a step that comes nearer to the goal without passing it. */
#include "simulator/search.h"

#include "simulator/run.h"

#include <stdlib.h>
#include <string.h>

enum {
    COORDINATES = 6,
    MAX_MOVES = 96, /* the bits of all coordinates */
    MAX_CANDIDATES = 16,
    RUN_SLOTS = 2048,
    MAX_KEPT_ACCESSES = 1 << 15,
    PROBE_ALLOWANCE = 256,
    MAX_VECTOR_SIZE = 16
};

/* An instruction's samples below the goal's end. */
struct candidate {
    const struct access *lowest;
    const struct access *nearest;
};

struct move {
    unsigned coordinate;
    int64_t step;
    uint64_t stride; /* what it adds to the address */
};

/* A thread's accesses, in the simulation's list. */
struct past_run {
    struct position position;
    uint32_t first;
    uint32_t count;
    bool is_made;
    bool is_whole;
};

struct searcher {
    struct simulation *simulation;
    const struct footprint *footprint;
    uint64_t allowance;
    const struct goal *goal;
    struct access *found;
    bool is_found;
    size_t move_count;
    struct move moves[MAX_MOVES];
    struct candidate candidates[MAX_CANDIDATES];
    struct past_run runs[RUN_SLOTS];
};

/* What one instruction did in one thread. */
struct reach {
    bool is_reached;
    uint32_t index; /* of its first access, among all of the thread's */
    uint64_t first;
    uint64_t nearest; /* its highest address below the goal's end, or 0 */
};

static bool meets_goal(const struct goal *goal, const struct access *access)
{
    return overlaps(access, goal->start, goal->size) &&
           (!goal->is_wanted || goal->is_wanted(access, goal->context));
}

bool search_footprint(const struct footprint *footprint, const struct goal *goal,
                      struct access *found)
{
    const uint64_t from = goal->start > MAX_ACCESS_SIZE ? goal->start - MAX_ACCESS_SIZE : 0;
    size_t low = 0;
    for (size_t high = footprint->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (footprint->each[middle].address < from)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < footprint->count; low++) {
        const struct access *const access = &footprint->each[low];
        if (access->address >= goal->start && access->address - goal->start >= goal->size)
            break;
        if (meets_goal(goal, access)) {
            *found = *access;
            return true;
        }
    }
    return false;
}

static uint32_t extent_of(const struct searcher *searcher, unsigned coordinate)
{
    const struct shape *const shape = &searcher->simulation->launch->shape;
    return coordinate < 3 ? shape->grid[coordinate] : shape->block[coordinate - 3];
}

/* A thread that is moved out of its block goes on into the next one. */
static bool apply_move(const struct searcher *searcher, struct position *position, struct move move)
{
    const struct shape *const shape = &searcher->simulation->launch->shape;
    const unsigned axis = move.coordinate % 3;
    const int64_t width = shape->block[axis];
    const int64_t index = position->block[axis] * width + position->thread[axis] +
                          (move.coordinate < 3 ? move.step * width : move.step);
    if (index < 0 || index >= shape->grid[axis] * width)
        return false;
    position->block[axis] = (uint32_t)(index / width);
    position->thread[axis] = (uint32_t)(index % width);
    return true;
}

/* NULL if the steps have run out. A probe need not get through its loops. */
static const struct past_run *recall_or_run(struct searcher *searcher, struct position position,
                                            bool is_probe)
{
    struct simulation *const simulation = searcher->simulation;
    uint32_t hash = 0;
    for (unsigned axis = 0; axis < 3; axis++)
        hash = (hash + (position.block[axis] << 10U) + position.thread[axis]) * 0x9e3779b1U;
    struct past_run *const run = &searcher->runs[hash / (UINT32_MAX / RUN_SLOTS + 1)];
    if (run->is_made && (run->is_whole || is_probe) &&
        memcmp(&run->position, &position, sizeof position) == 0)
        return run;
    if (!simulation->steps_left)
        return NULL;
    if (simulation->accesses.count > MAX_KEPT_ACCESSES) {
        memset(searcher->runs, 0, sizeof searcher->runs);
        simulation->accesses.count = 0;
    }
    const size_t first = simulation->accesses.count;
    const struct thread *const thread =
        run_thread(simulation, &position, is_probe ? PROBE_ALLOWANCE : searcher->allowance);
    *run =
        (struct past_run){position, (uint32_t)first, (uint32_t)(simulation->accesses.count - first),
                          true, !is_probe || !thread->has_skipped_rounds};
    return run;
}

/* Also checks all the thread's other accesses against the goal. */
static struct reach visit(struct searcher *searcher, struct position position, uint32_t instruction,
                          bool is_probe)
{
    const struct goal *const goal = searcher->goal;
    const struct past_run *const run =
        searcher->is_found ? NULL : recall_or_run(searcher, position, is_probe);
    struct reach reach = {0};
    for (uint32_t i = 0; run && i < run->count && !searcher->is_found; i++) {
        const struct access *const access = &searcher->simulation->accesses.each[run->first + i];
        if (meets_goal(goal, access)) {
            *searcher->found = *access;
            searcher->is_found = true;
        }
        if (access->instruction != instruction)
            continue;
        if (!reach.is_reached)
            reach = (struct reach){true, i, access->address, 0};
        if (access->address > reach.nearest &&
            (access->address < goal->start || access->address - goal->start < goal->size))
            reach.nearest = access->address;
    }
    return reach;
}

static void add_move(struct searcher *searcher, struct move move)
{
    size_t at = searcher->move_count;
    if (at == MAX_MOVES)
        return;
    for (searcher->move_count++; at && searcher->moves[at - 1].stride < move.stride; at--)
        searcher->moves[at] = searcher->moves[at - 1];
    searcher->moves[at] = move;
}

/* How far that thread's access lies above the origin's, or 0. In an unrolled loop, a thread with
 * fewer rounds may make the matching access by another instruction. */
static uint64_t measure_stride(struct searcher *searcher, struct position position,
                               uint32_t instruction, struct reach origin)
{
    const struct reach reach = visit(searcher, position, instruction, true);
    const struct past_run *const run = recall_or_run(searcher, position, true);
    uint64_t address = reach.first > origin.first ? reach.first : UINT64_MAX;
    if (run && origin.index < run->count) {
        const uint64_t other =
            searcher->simulation->accesses.each[run->first + origin.index].address;
        address = other > origin.first && other < address ? other : address;
    }
    return address == UINT64_MAX ? 0 : address - origin.first;
}

/* Lists the moves from there that raise the instruction's address, the longest first. */
static void measure_moves(struct searcher *searcher, struct position start, uint32_t instruction)
{
    const struct reach origin = visit(searcher, start, instruction, true);
    searcher->move_count = 0;
    for (unsigned coordinate = 0; origin.is_reached && coordinate < COORDINATES; coordinate++)
        for (int64_t size = 1; size < extent_of(searcher, coordinate) && !searcher->is_found;
             size *= 2)
            for (int64_t step = -size; step <= size; step += 2 * size) {
                struct move move = {coordinate, step, 0};
                struct position probe = start;
                if (apply_move(searcher, &probe, move))
                    move.stride = measure_stride(searcher, probe, instruction, origin);
                if (move.stride)
                    add_move(searcher, move);
            }
}

/* Where the goal would be if the strides just added up. */
static struct position predict(const struct searcher *searcher, struct position position,
                               uint64_t gap)
{
    for (size_t i = 0; i < searcher->move_count; i++)
        if (searcher->moves[i].stride <= gap && apply_move(searcher, &position, searcher->moves[i]))
            gap -= searcher->moves[i].stride;
    return position;
}

static void approach(struct searcher *searcher, struct position position, uint32_t instruction)
{
    const uint64_t last = searcher->goal->start + (searcher->goal->size - 1);

    struct reach best = visit(searcher, position, instruction, false);
    if (!best.nearest)
        return;
    measure_moves(searcher, position, instruction);
    visit(searcher, predict(searcher, position, last - best.nearest), instruction, false);
    for (size_t i = 0; i < searcher->move_count && !searcher->is_found; i++) {
        struct position next = position;
        if (searcher->moves[i].stride > last - best.first ||
            !apply_move(searcher, &next, searcher->moves[i]))
            continue;
        const struct reach reach = visit(searcher, next, instruction, false);
        if (reach.nearest > best.nearest && reach.first <= last) {
            best = reach;
            position = next;
        }
    }
}

/* The instructions that come nearest to the goal from below. */
static size_t list_candidates(struct searcher *searcher)
{
    const struct footprint *const footprint = searcher->footprint;
    const struct goal *const goal = searcher->goal;
    struct candidate *const candidates = searcher->candidates;
    size_t count = 0;
    for (size_t i = footprint->count; i--;) {
        const struct access *const access = &footprint->each[i];
        if (access->address >= goal->start && access->address - goal->start >= goal->size)
            continue;
        size_t at = 0;
        while (at < count && candidates[at].nearest->instruction != access->instruction)
            at++;
        if (at == count && count < MAX_CANDIDATES)
            candidates[count++].nearest = access;
        if (at < count)
            candidates[at].lowest = access;
    }
    return count;
}

/* Kernels that copy whole tiles often take them in an order of their own, but have few blocks. */
static void visit_all_blocks(struct searcher *searcher, const struct access *sample)
{
    const uint32_t *const grid = searcher->simulation->launch->shape.grid;
    const uint64_t count = (uint64_t)grid[0] * grid[1] * grid[2];
    struct position position = position_of(sample);
    for (uint32_t block = 0; count <= RUN_SLOTS && block < count && !searcher->is_found; block++) {
        position.block[0] = block % grid[0];
        position.block[1] = block / grid[0] % grid[1];
        position.block[2] = block / grid[0] / grid[1];
        visit(searcher, position, sample->instruction, false);
    }
}

/* The lowest sample is the best start for most kernels. In an unrolled loop it may be that of a
 * late thread with fewer rounds, and with a table of arrays it may be in another array. */
static void try_candidate(struct searcher *searcher, const struct candidate *candidate)
{
    const struct position starts[3] = {
        position_of(candidate->lowest), {{0}, {0}}, position_of(candidate->nearest)};
    for (size_t i = 0; i < 3 && !searcher->is_found; i++)
        if (!i || memcmp(&starts[i], &starts[0], sizeof *starts) != 0)
            approach(searcher, starts[i], candidate->lowest->instruction);
    if (candidate->nearest->size > MAX_VECTOR_SIZE)
        visit_all_blocks(searcher, candidate->nearest);
}

bool search_threads(struct searcher *searcher, const struct goal *goal, struct access *found)
{
    searcher->goal = goal;
    searcher->found = found;
    searcher->is_found = false;
    const size_t count = goal->size ? list_candidates(searcher) : 0;
    for (size_t i = 0; i < count && !searcher->is_found; i++)
        try_candidate(searcher, &searcher->candidates[i]);
    return searcher->is_found;
}

struct searcher *start_searcher(const struct simulated_launch *launch,
                                const struct footprint *footprint, uint64_t steps)
{
    struct searcher *const searcher = calloc(1, sizeof *searcher);
    if (!searcher)
        return NULL;
    searcher->simulation = start_simulation(launch, steps);
    searcher->footprint = footprint;
    searcher->allowance = steps / 4 + PROBE_ALLOWANCE;
    if (searcher->simulation)
        return searcher;
    free(searcher);
    return NULL;
}

void end_searcher(struct searcher *searcher)
{
    if (searcher)
        end_simulation(searcher->simulation);
    free(searcher);
}
