/* Tells whether a launch's grid was too small for the bounds that its kernel was given. */
#include "simulator/run.h"
#include "simulator/search.h"

struct added_blocks {
    unsigned axis;
    uint32_t first;
};

static bool is_write(const struct access *access, void *context)
{
    (void)context;
    return access->kind != ACCESS_READ;
}

static bool is_added_write(const struct access *access, void *context)
{
    const struct added_blocks *const added = context;
    return access->kind == ACCESS_WRITE && !access->is_strong &&
           access->block[added->axis] >= added->first;
}

static bool is_same_instruction(const struct access *access, void *context)
{
    return access->instruction == ((const struct access *)context)->instruction;
}

/* So many blocks that the last must lie past the window, while an `int` can still count threads. */
static uint32_t larger_extent(const struct launch_window *window, unsigned axis)
{
    const struct shape *const shape = &window->launch->shape;
    const uint64_t limit = axis ? UINT16_MAX : (INT32_MAX / 16) / shape->block[0];
    const uint64_t size = window->size < limit ? window->size : limit;
    const uint64_t wanted = 4ULL * shape->grid[axis] + size + 1;
    return (uint32_t)(wanted < limit ? wanted : limit);
}

/* Whether the thread like the writer's, in the last block, certainly does not make that write. */
static bool is_held_back(const struct simulated_launch *launch, const struct access *write,
                         unsigned axis, uint64_t steps)
{
    struct simulation *const simulation = start_simulation(launch, steps);
    if (!simulation)
        return false;
    struct position position = position_of(write);
    position.block[axis] = launch->shape.grid[axis] - 1;
    bool is_held = !run_thread(simulation, &position, steps)->is_cut;
    for (size_t i = 0; i < simulation->accesses.count; i++)
        is_held &= simulation->accesses.each[i].instruction != write->instruction;
    end_simulation(simulation);
    return is_held;
}

static bool find_along(const struct launch_window *window, unsigned axis, uint64_t steps,
                       struct access *found)
{
    struct added_blocks added = {axis, window->launch->shape.grid[axis]};
    struct simulated_launch launch = *window->launch;
    launch.shape.grid[axis] = larger_extent(window, axis);
    struct footprint *const footprint =
        launch.shape.grid[axis] > added.first ? sample_footprint(&launch, steps) : NULL;
    if (!footprint)
        return false;
    const uint64_t end = window->start + window->size;
    const struct launch_window inside = {&launch, footprint, window->start, window->size};
    const struct launch_window past = {&launch, footprint, end, UINT64_MAX - end};
    struct access other;
    const bool is_found = find_access(&inside, is_added_write, &added, steps, found) &&
                          is_held_back(&launch, found, axis, steps) &&
                          !find_access(&past, is_same_instruction, found, steps, &other) &&
                          /* With a strided loop, the smaller grid gets there too. */
                          !find_access(&(struct launch_window){window->launch, window->footprint,
                                                               found->address, found->size},
                                       is_write, NULL, steps, &other);
    free_footprint(footprint);
    return is_found;
}

bool find_write_beyond_grid(const struct launch_window *window, uint64_t steps,
                            struct access *found)
{
    for (unsigned axis = 0; axis < 3 && window->launch->shape.block[0]; axis++)
        if (find_along(window, axis, steps / 4, found))
            return true;
    return false;
}
