/* Runs single threads of a launch. */
#ifndef SIMULATOR_RUN_H
#define SIMULATOR_RUN_H

#include "simulator/thread.h"

/* NULL if there is no memory. With an impossible shape, it has no steps left. */
struct simulation *start_simulation(const struct simulated_launch *launch, uint64_t steps);
void end_simulation(struct simulation *simulation);

/* Adds its accesses to the simulation's list. After `allowance` steps, it begins to skip loops.
 * The result lasts until the next run. */
const struct thread *run_thread(struct simulation *simulation, const struct position *position,
                                uint64_t allowance);

#endif
