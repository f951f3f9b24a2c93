/* Asking the client about a touch, and telling it the outcome. Call these without the lock. */
#ifndef AGENT_HOST_WATCH_TOUCHES_H
#define AGENT_HOST_WATCH_TOUCHES_H

#include "agent/host_watch/host_watch.h"
#include "agent/host_watch/span.h"
#include "agent/host_watch/threads.h"
#include "intercept/call.h"
#include "os/cancel.h"

enum { MAX_TOUCHED_WATCHES = 8 }; /* that are judged for one access */

/* The client's own touches are then let through, as a listener's are. */
#define SCOPED_CLIENT_CALL \
    SCOPED_LISTENING;      \
    SCOPED_NO_CANCEL

void prepare_touches(const struct host_watch_client *given);

uint32_t save_site(const void *place);

/* `place` is a return address on this thread's stack, or one past an interrupted instruction. True
 * if it is a read whose report was kept back: the instruction must then see the old bytes. */
bool judge_access(const struct host_watch *watch, struct host_touch touch, const void *place,
                  const struct watched_thread *self, struct old_bytes *old);

/* For a system call, whose pages have been given up by now. */
void judge_transfer(struct host_touch touch, const void *place);

/* Ends its watches. False if another thread came first. */
bool close_work(uint64_t work);

/* For reads that could not be followed. They do not excuse a pass that another thread has made. */
void assume_polling(uint64_t work);
void assume_polling_of_lost_flags(void);

/* For a read that was kept back, and whose watch cannot go on. */
void decide_at_once(const struct host_watch *watch, const struct watched_thread *self,
                    uint64_t address);

void report_early_reads(struct span bytes);

#endif
