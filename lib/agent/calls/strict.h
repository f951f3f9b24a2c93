/* The part of --strict and CUCHECK_STRICT that follows calls: whether CUDA started, and the check
 * `calls`. */
#ifndef AGENT_CALLS_STRICT_H
#define AGENT_CALLS_STRICT_H

#include "agent/listener.h"

extern const struct listener strict_listener;

/* Call it before anything is hooked. */
void strict_prepare(void);

/* Judges the failures so far, as the end of the process would. */
void judge_calls(void);

#endif
