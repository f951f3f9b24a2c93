/* What the driver and the hardware tell a thread about its launch. */
#ifndef SIMULATOR_CONSTANTS_H
#define SIMULATOR_CONSTANTS_H

#include "simulator/thread.h"

/* Fills in the simulation's `cluster` and `header`. */
void describe_launch(struct simulation *simulation);

struct cell read_special_register(const struct thread *thread, unsigned number);

#endif
