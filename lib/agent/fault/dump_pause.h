/* To have dumps, the driver asks the kernel to leave a faulted context alive, and only then can a
 * fault be late. So that is paused for work that has no gate: a late fault then ends the context
 * as it does bare. Faults in a warp that is still alive keep their dumps. */
#ifndef AGENT_FAULT_DUMP_PAUSE_H
#define AGENT_FAULT_DUMP_PAUSE_H

#include "agent/fault/control.h"
#include "protocol/record.h"

/* After each request of the driver's. */
void note_control(int descriptor, const struct control *control);

/* Before work with no gate; false if they cannot be paused. A true is followed by the second call,
 * with the work's queue and tick, which is 0 if it has ended. */
bool begin_ungated_work(void);
void end_ungated_work(uint16_t queue, uint64_t tick);

extern atomic_bool dumps_are_paused;
static inline bool are_dumps_paused(void)
{
    return atomic_load_explicit(&dumps_are_paused, memory_order_relaxed);
}

/* A quick test: while it is false, resume_dumps would do nothing. */
bool may_resume_dumps(const struct record *record);

/* It does so only if all such work is known to have finished. */
void resume_dumps(const struct record *record);

#endif
