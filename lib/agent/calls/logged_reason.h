/* The driver's own reason for a failure, kept for a report that is made later or elsewhere. */
#ifndef AGENT_CALLS_LOGGED_REASON_H
#define AGENT_CALLS_LOGGED_REASON_H

#include "protocol/failed_call.h"

/* For a call that has just failed on this thread. */
void add_logged_reason(struct failed_call *call);

#endif
