/* The failures whose returned status was dropped. The program may yet read the runtime's last
 * error, so they are judged only when it ends. */
#ifndef AGENT_CALLS_UNREAD_H
#define AGENT_CALLS_UNREAD_H

#include "agent/calls/failure_kind.h"
#include "protocol/record.h"

/* For a call that has just failed on this thread. `result` is where it was to put what it made. */
void note_failed_call(const struct record *record, const struct failed_call *call,
                      enum failure_kind kind, const void *result);

/* For one that has succeeded, and so may have made up for an earlier one. */
void note_later_success(struct record *record, const struct driver_call *call);

/* Reports them, and starts afresh. */
void judge_unread_failures(void);

/* Is a failure at this site among them? */
bool is_unread_failure(uint32_t site);

/* Has one been reported as a finding? */
bool has_unread_failure(void);

/* For a forked child. */
void forget_unread_failures(void);

#endif
