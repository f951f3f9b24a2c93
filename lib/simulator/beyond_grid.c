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

enum outcome { WRITE_UNKNOWN, WRITE_MADE, WRITE_HELD_BACK };

/* Does the thread like the writer's, at that place along the axis, make that write? */
static enum outcome try_thread(const struct simulated_launch *launch, const struct access *write,
                               unsigned axis, const uint32_t place[2], uint64_t steps)
{
    struct simulation *const simulation = start_simulation(launch, steps);
    if (!simulation)
        return WRITE_UNKNOWN;
    struct position position = position_of(write);
    position.block[axis] = place[0];
    position.thread[axis] = place[1];
    enum outcome outcome =
        run_thread(simulation, &position, steps)->is_cut ? WRITE_UNKNOWN : WRITE_HELD_BACK;
    for (size_t i = 0; i < simulation->accesses.count; i++)
        if (simulation->accesses.each[i].instruction == write->instruction)
            outcome = WRITE_MADE;
    end_simulation(simulation);
    return outcome;
}

static bool is_held_back(const struct simulated_launch *launch, const struct access *write,
                         unsigned axis, uint32_t block, uint64_t steps)
{
    return try_thread(launch, write, axis, (uint32_t[]){block, write->thread[axis]}, steps) ==
           WRITE_HELD_BACK;
}

static bool is_in_partial_block(const struct simulated_launch *launch, const struct access *write,
                                struct added_blocks added, uint64_t steps)
{
    const unsigned axis = added.axis;
    const uint32_t last = launch->shape.block[axis] - 1;
    return write->block[axis] == added.first &&
           try_thread(launch, write, axis, (uint32_t[]){0, last}, steps) == WRITE_MADE &&
           try_thread(launch, write, axis, (uint32_t[]){added.first, last}, steps) ==
               WRITE_HELD_BACK;
}

static enum grid_shortage find_along(const struct launch_window *window, unsigned axis,
                                     uint64_t steps)
{
    struct added_blocks added = {axis, window->launch->shape.grid[axis]};
    struct simulated_launch launch = *window->launch;
    launch.shape.grid[axis] = larger_extent(window, axis);
    struct footprint *const footprint =
        launch.shape.grid[axis] > added.first ? sample_footprint(&launch, steps) : NULL;
    if (!footprint)
        return GRID_NOT_SHORT;
    const uint64_t end = window->start + window->size;
    const struct launch_window inside = {&launch, footprint, window->start, window->size};
    const struct launch_window past = {&launch, footprint, end, UINT64_MAX - end};
    struct access found;
    struct access other;
    const bool is_short = find_access(&inside, is_added_write, &added, steps, &found) &&
                          is_held_back(&launch, &found, axis, launch.shape.grid[axis] - 1, steps) &&
                          !find_access(&past, is_same_instruction, &found, steps, &other) &&
                          /* With a strided loop, the smaller grid gets there too. */
                          !find_access(&(struct launch_window){window->launch, window->footprint,
                                                               found.address, found.size},
                                       is_write, NULL, steps, &other);
    free_footprint(footprint);
    if (!is_short)
        return GRID_NOT_SHORT;
    return is_in_partial_block(&launch, &found, added, steps) ? GRID_ROUNDED_DOWN : GRID_SHORT;
}

enum grid_shortage find_grid_shortage(const struct launch_window *window, uint64_t steps)
{
    enum grid_shortage shortage = GRID_NOT_SHORT;
    for (unsigned axis = 0; axis < 3 && !shortage && window->launch->shape.block[0]; axis++)
        shortage = find_along(window, axis, steps / 4);
    return shortage;
}
