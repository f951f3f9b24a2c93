/* Reads that conflict with a work, and are kept back since the host may be polling. A thread polls
 * if it repeats one of its first reads, with the same stack. Call all but the first with the lock.
 */
#ifndef AGENT_HOST_WATCH_EARLY_READS_H
#define AGENT_HOST_WATCH_EARLY_READS_H

#include "agent/host_watch/host_watch.h"
#include "agent/host_watch/threads.h"

bool has_early_reads(void);

/* Is that a further read of a thread that is going through the data? It then needs no verdict. */
bool is_part_of_pass(const struct watched_thread *self, uint64_t address, const void *place);

/* False if it looks like polling, or cannot be followed. */
bool keep_early_read(const struct watched_thread *self, const struct host_watch *watch,
                     const struct host_touch *touch, const void *place);

/* These give a thread's first read: of the watch that has that address, or of any in `bytes` that
 * is ready for its report. */
bool find_early_read(const struct watched_thread *self, uint64_t address, struct host_touch *touch);
bool find_settled_read(const struct watched_thread *self, struct span bytes,
                       struct host_touch *touch);

/* Has a thread gone on from its first reads, through the data? */
bool has_pass(uint64_t work);

void forget_early_reads_of(uint64_t work);
void forget_early_reads(void);

#endif
