/* The guard: each buffer lies against an unmapped range, and a freed one is unmapped.
 * What is mapped around a buffer, its slack, holds a pattern. It needs only libc. */
#ifndef AGENT_GUARD_GUARD_H
#define AGENT_GUARD_GUARD_H

#include "agent/listener.h"
#include "protocol/notice.h"

typedef void damage_reporter(const struct damage *damage);

/* Reads the settings. Call it once, before anything is hooked. */
void guard_prepare(damage_reporter *report);

extern const struct listener guard_listener;

/* Checks the live buffers, and says what went unguarded. */
void guard_finish(void);

#endif
