/* Making a call fail, as --fail or CUCHECK_FAIL asks. The driver never hears of that call. */
#ifndef AGENT_INJECT_INJECT_H
#define AGENT_INJECT_INJECT_H

#include "agent/listener.h"

extern const struct listener inject_listener;

/* Call it before anything is hooked. It ends the process if the request is malformed. */
void inject_prepare(void);

bool has_injected_fault(void);

#endif
