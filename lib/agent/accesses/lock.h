/* The one lock of the clocks, the buffers and the work that refers to them. */
#ifndef AGENT_ACCESSES_LOCK_H
#define AGENT_ACCESSES_LOCK_H

void lock_accesses(void);
void unlock_accesses(void);

#endif
