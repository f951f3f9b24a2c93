/* Two changes to what the driver asks of its kernel module during a dump.
 *
 * After the dump, the driver resumes the GPU, and ends the context some milliseconds later. Queued
 * work would run in between, so the resuming is put off. And a dump that takes too long is given
 * zeros for the rest of what it reads, since making it fail would end the driver's thread for
 * events. */
#ifndef AGENT_FAULT_DUMP_CONTROL_H
#define AGENT_FAULT_DUMP_CONTROL_H

#include "agent/fault/control.h"

#include <stdbool.h>

/* True if the request is not to reach the kernel, and counts as done. */
bool answer_during_dump(int descriptor, const struct control *control);

void begin_dump_control(void);
void hurry_dump(void);

/* When the dump last asked anything, or 0. */
double dump_active_at_ms(void);

/* Has the dump been given any zeros? */
bool was_dump_hurried(void);

/* Has the driver gone on from the dump, as it does after one that went well? */
bool has_put_off_resumption(void);

/* Once the faulted context has ended: lets those of other GPUs go on. */
void end_dump_control(void);

#endif
