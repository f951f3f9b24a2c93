/* Noticing that a process makes no progress, and taking its stacks. Most signals end a process
 * before anyone could look at it, so its stacks are also taken beforehand, while it stands still.
 */
#ifndef JOB_STALLS_H
#define JOB_STALLS_H

#include "job/processes.h"

enum { STUCK_MS = 1000 };

/* Returns true if it has gone on after a stall. */
bool follow_progress(struct process *process, double elapsed_ms);

/* Has it stood still for a while, as a rank or in a wait for the GPU? Any other process that does
 * may only be idle, as a server is. */
bool is_stuck(const struct processes *all, const struct process *process);

/* The longest of its waits for the GPU; or NULL. */
const struct wait *longest_wait(const struct record *record, long long *ms);

bool is_sample_due(const struct processes *all, const struct process *process);

/* With those of its workers, until `deadline_ms`. Earlier stacks stay if it is ending by now. */
void sample_process(const struct processes *all, struct process *process, bool is_precaution,
                    double deadline_ms);

#endif
