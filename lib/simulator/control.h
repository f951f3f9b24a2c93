/* Branches, calls and exits, and the skipping of code whose course is unknown or too long. */
#ifndef SIMULATOR_CONTROL_H
#define SIMULATOR_CONTROL_H

#include "simulator/thread.h"

/* Sets the thread's next op. False if the thread has ended, or nothing more can be known of it. */
bool follow_flow(struct thread *thread, const struct op *op);

#endif
