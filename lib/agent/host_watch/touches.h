/* Asking the client about a touch, and keeping a report back while the host may be polling. Call
 * these without the lock. */
#ifndef AGENT_HOST_WATCH_TOUCHES_H
#define AGENT_HOST_WATCH_TOUCHES_H

#include "agent/host_watch/host_watch.h"
#include "agent/host_watch/span.h"
#include "agent/host_watch/threads.h"

enum { MAX_TOUCHED_WATCHES = 8 }; /* that are judged for one access */

void prepare_touches(const struct host_watch_client *given);

/* `place` is a return address on this thread's stack, or one past an interrupted instruction. True
 * if it is a flag's read whose report was kept back: the instruction must then see the old bytes.
 */
bool judge_access(const struct host_watch *watch, struct host_touch touch, const void *place,
                  const struct watched_thread *self);

/* For a system call, whose pages have been given up by now. */
void judge_transfer(struct host_touch touch, const void *place);

/* Ends the work's watches, with no report. */
void assume_polling(uint64_t work);
void assume_polling_of_lost_flags(void);

/* Nothing can poll those bytes any more. */
void confirm_touches_in(struct span bytes);

void report_kept_touches(void);
void forget_kept_touches(void);

#endif
