/* Keeping the last failed call, for `cucheck run` to explain if the process ends badly. */
#ifndef AGENT_CALLS_LAST_FAILURE_H
#define AGENT_CALLS_LAST_FAILURE_H

#include "intercept/call.h"
#include "protocol/record.h"

void keep_last_failure(struct record *record, const struct driver_call *call,
                       const struct failed_call *described);

#endif
