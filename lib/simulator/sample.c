/* Chooses the threads that make up a footprint. */
#include "simulator/run.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_WHOLE_LAUNCH = 1024, /* threads */
    MAX_SAMPLES = 512,
    FEW_BLOCKS = 64,
    LONG_ARGUMENTS = 1024, /* bytes */
    LEAST_ALLOWANCE = 256,
    SPREAD = 8 /* parts of the grid, along each axis */
};

struct sampler {
    struct simulation *simulation;
    const struct shape *shape;
    uint64_t allowance; /* of a thread that is not at a boundary */
    bool is_cut;
    size_t count;
    struct position done[MAX_SAMPLES];
};

/* What a thread did, as far as the choice of others needs it. */
struct outcome {
    size_t accesses;
    uint64_t steps;
    bool has_skipped_rounds;
};

static struct outcome run(struct sampler *sampler, const struct position *position,
                          uint64_t allowance, bool keeps_accesses)
{
    struct simulation *const simulation = sampler->simulation;
    const size_t before = simulation->accesses.count;
    if (!simulation->steps_left)
        return (struct outcome){0};
    const struct thread *const thread = run_thread(simulation, position, allowance);
    const struct outcome outcome = {simulation->accesses.count - before, thread->steps,
                                    thread->has_skipped_rounds};
    if (keeps_accesses)
        sampler->is_cut |= thread->is_cut;
    else
        simulation->accesses.count = before;
    return outcome;
}

static bool is_done(const struct sampler *sampler, const struct position *position)
{
    for (size_t i = 0; i < sampler->count; i++)
        if (memcmp(&sampler->done[i], position, sizeof *position) == 0)
            return true;
    return false;
}

static struct outcome add_sample(struct sampler *sampler, struct position position,
                                 uint64_t allowance)
{
    if (sampler->count == MAX_SAMPLES || is_done(sampler, &position))
        return (struct outcome){0};
    sampler->done[sampler->count++] = position;
    return run(sampler, &position, allowance, true);
}

static uint64_t block_count(const struct shape *shape)
{
    return (uint64_t)shape->grid[0] * shape->grid[1] * shape->grid[2];
}

static struct position position_at(const struct shape *shape, uint64_t block, uint32_t thread)
{
    struct position position;
    for (unsigned axis = 0; axis < 3; axis++) {
        position.block[axis] = (uint32_t)(block % shape->grid[axis]);
        block /= shape->grid[axis];
    }
    set_thread_number(shape, &position, thread);
    return position;
}

/* An index counts the threads of all blocks along one axis. */
static uint64_t axis_length(const struct shape *shape, unsigned axis)
{
    return (uint64_t)shape->grid[axis] * shape->block[axis];
}

static struct position moved_to(const struct shape *shape, struct position position, unsigned axis,
                                uint64_t index)
{
    position.block[axis] = (uint32_t)(index / shape->block[axis]);
    position.thread[axis] = (uint32_t)(index % shape->block[axis]);
    return position;
}

static size_t count_accesses(struct sampler *sampler, struct position position, uint64_t allowance)
{
    return run(sampler, &position, allowance, false).accesses;
}

/* Finds the last thread along an axis that does more than the very last one. That is where a bound
 * ends the work, or where a strided loop has its last element. */
static struct position find_edge(struct sampler *sampler, struct position inside, unsigned axis,
                                 size_t accesses, uint64_t allowance)
{
    const struct shape *const shape = sampler->shape;
    uint64_t low = (uint64_t)inside.block[axis] * shape->block[axis] + inside.thread[axis];
    uint64_t high = axis_length(shape, axis) - 1;
    if (low == high)
        return inside;
    const size_t beyond = count_accesses(sampler, moved_to(shape, inside, axis, high), allowance);
    if (beyond >= accesses)
        return moved_to(shape, inside, axis, high);
    while (high - low > 1) {
        const uint64_t middle = low + (high - low) / 2;
        if (count_accesses(sampler, moved_to(shape, inside, axis, middle), allowance) > beyond)
            low = middle;
        else
            high = middle;
    }
    add_sample(sampler, moved_to(shape, inside, axis, high), allowance);
    return moved_to(shape, inside, axis, low);
}

static void sample_edges(struct sampler *sampler, struct outcome first, uint64_t allowance)
{
    const struct shape *const shape = sampler->shape;
    struct position inside = {0};
    if (!first.accesses) { /* as in a stencil, which leaves the border out */
        for (unsigned axis = 0; axis < 3; axis++)
            inside = moved_to(shape, inside, axis, axis_length(shape, axis) / 4);
        first = run(sampler, &inside, allowance, false);
    }
    const uint64_t runs = 16 + 64 - (unsigned)__builtin_clzll(block_count(shape));
    if (first.has_skipped_rounds || first.steps * runs > sampler->simulation->steps_left * 3 / 4)
        return;
    struct position corner = inside;
    for (unsigned axis = 0; axis < 3; axis++) {
        const struct position edge = find_edge(sampler, inside, axis, first.accesses, allowance);
        add_sample(sampler, edge, allowance);
        corner.block[axis] = edge.block[axis];
        corner.thread[axis] = edge.thread[axis];
    }
    add_sample(sampler, corner, allowance);
    memset(corner.thread, 0, sizeof corner.thread);
    add_sample(sampler, corner, allowance);
}

static void add_numbered(struct sampler *sampler, uint64_t block, uint32_t thread)
{
    const struct shape *const shape = sampler->shape;
    if (block < block_count(shape) && thread < threads_in_block(shape))
        add_sample(sampler, position_at(shape, block, thread), sampler->allowance);
}

/* The most telling come first, since the steps may run out. */
static void sample_others(struct sampler *sampler)
{
    const struct shape *const shape = sampler->shape;
    const uint32_t threads = threads_in_block(shape);
    const uint64_t blocks = block_count(shape);
    add_numbered(sampler, blocks - 1, 0);
    add_numbered(sampler, 0, threads - 1);
    /* Warps may have different jobs. */
    for (uint32_t thread = WARP_SIZE; thread < threads; thread += WARP_SIZE)
        add_numbered(sampler, 0, thread);
    for (uint32_t thread = WARP_SIZE; thread < threads; thread *= 2)
        add_numbered(sampler, blocks - 1, thread);
    for (uint32_t thread = 1; thread < 4; thread++)
        add_numbered(sampler, 0, thread);
    add_numbered(sampler, 0, WARP_SIZE - 1);
    add_numbered(sampler, blocks - 1, threads - 2);
    for (unsigned axis = 0; axis < 3; axis++)
        for (uint64_t part = 1; part <= SPREAD; part++) {
            const uint64_t index = shape->grid[axis] * part / SPREAD * shape->block[axis];
            const struct position origin = {0};
            if (index < axis_length(shape, axis))
                add_sample(sampler, moved_to(shape, origin, axis, index), sampler->allowance);
            if (index)
                add_sample(sampler, moved_to(shape, origin, axis, index - 1), sampler->allowance);
        }
    /* Launches of other shapes over the same array have threads at these elements too. */
    for (uint64_t number = 4; number && number / threads < blocks; number *= 2)
        add_numbered(sampler, number / threads, (uint32_t)(number % threads));
    /* Each block may have an array of its own, above all if the arguments can hold a table. */
    if (blocks <=
        (sampler->simulation->launch->argument_size < LONG_ARGUMENTS ? FEW_BLOCKS : MAX_SAMPLES))
        for (uint64_t block = 1; block < blocks; block++)
            add_numbered(sampler, block, 0);
}

static void sample_all(struct sampler *sampler, uint64_t allowance)
{
    const struct shape *const shape = sampler->shape;
    const uint32_t threads = threads_in_block(shape);
    for (uint64_t number = 1; number + 1 < block_count(shape) * threads; number++) {
        const struct position position =
            position_at(shape, number / threads, (uint32_t)(number % threads));
        run(sampler, &position, allowance, true);
    }
}

static void sample(struct sampler *sampler, uint64_t steps)
{
    const struct shape *const shape = sampler->shape;
    const uint32_t threads = threads_in_block(shape);
    const uint64_t blocks = block_count(shape);
    const uint64_t allowance = steps / (blocks == 1 && threads == 1 ? 2 : 8) + LEAST_ALLOWANCE;
    const struct outcome first = add_sample(sampler, position_at(shape, 0, 0), allowance);
    const struct outcome last =
        add_sample(sampler, position_at(shape, blocks - 1, threads - 1), allowance);
    const uint64_t cost = (first.steps > last.steps ? first.steps : last.steps) + 8;
    if (blocks <= MAX_WHOLE_LAUNCH / threads && blocks * threads * cost <= steps) {
        sample_all(sampler, allowance);
        return;
    }
    sample_edges(sampler, first, allowance);
    sampler->allowance = sampler->simulation->steps_left / 128 + LEAST_ALLOWANCE;
    sample_others(sampler);
}

static int by_address(const void *one, const void *other)
{
    const struct access *const a = one;
    const struct access *const b = other;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    return (a->instruction > b->instruction) - (a->instruction < b->instruction);
}

struct footprint *sample_footprint(const struct simulated_launch *launch, uint64_t steps)
{
    struct footprint *const footprint = malloc(sizeof *footprint);
    struct sampler *const sampler = malloc(sizeof *sampler);
    struct simulation *const simulation =
        footprint && sampler ? start_simulation(launch, steps) : NULL;
    if (!simulation) {
        free(footprint);
        free(sampler);
        return NULL;
    }
    *sampler = (struct sampler){.simulation = simulation, .shape = &launch->shape};
    if (simulation->steps_left)
        sample(sampler, steps);
    const struct access_list list = simulation->accesses;
    if (list.count)
        qsort(list.each, list.count, sizeof *list.each, by_address);
    /* The caller may keep it for long. */
    struct access *const trimmed = realloc(list.each, (list.count + 1) * sizeof *trimmed);
    *footprint = (struct footprint){list.count, trimmed ? trimmed : list.each,
                                    sampler->is_cut || !sampler->count, simulation->wild_index};
    simulation->accesses.each = NULL;
    end_simulation(simulation);
    free(sampler);
    return footprint;
}

void add_to_footprint(struct footprint *footprint, const struct simulated_launch *launch,
                      const struct access *access, uint64_t steps)
{
    struct simulation *const simulation = start_simulation(launch, steps);
    if (!simulation)
        return;
    struct position position = position_of(access);
    run_thread(simulation, &position, steps / 4);
    memset(position.thread, 0, sizeof position.thread);
    run_thread(simulation, &position, steps / 4);
    const struct access_list *const added = &simulation->accesses;
    struct access *const all =
        added->count ? realloc(footprint->each, (footprint->count + added->count) * sizeof *all)
                     : NULL;
    if (all) {
        memcpy(all + footprint->count, added->each, added->count * sizeof *all);
        footprint->each = all;
        footprint->count += added->count;
        qsort(all, footprint->count, sizeof *all, by_address);
    }
    if (!footprint->wild_index.size)
        footprint->wild_index = simulation->wild_index;
    end_simulation(simulation);
}

void free_footprint(struct footprint *footprint)
{
    if (footprint)
        free(footprint->each);
    free(footprint);
}
