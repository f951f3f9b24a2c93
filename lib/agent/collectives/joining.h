/* The calls that make a communicator. Its ranks must come to the same id without talking. */
#ifndef AGENT_COLLECTIVES_JOINING_H
#define AGENT_COLLECTIVES_JOINING_H

#include "intercept/call.h"
#include "protocol/record.h"

/* Before the call: adds the groups that it is to make, and gives each to `on_added`. */
void note_joining(struct record *record, const struct driver_call *call,
                  void (*on_added)(struct record *record, struct group *group));

/* For NCCL_JOIN, which has more words of arguments than call_driver passes on. */
CUresult call_with_unique_id(const struct driver_call *call);

#endif
