/* Which calls destroy a context, and whether one is under way. */
#ifndef WATCH_TEARDOWN_H
#define WATCH_TEARDOWN_H

#include "intercept/intercept.h"
#include "watch/probe.h"

/* For a ROLE_RETAIN that succeeded. */
void note_retain(const struct driver_call *call);

/* The context that a destroy, reset or release is about to end; NULL if none that has had work. */
CUcontext doomed_context(const struct driver_call *call);

/* Around such a call. In between, no probe touches `doomed`. */
void teardown_begins(struct watched_context *doomed);
void teardown_ends(const struct driver_call *call);

bool is_tearing_down(void);

#endif
