/* The checks `order` and `unwritten` of --strict. */
#ifndef AGENT_ACCESSES_LISTENER_H
#define AGENT_ACCESSES_LISTENER_H

#include "agent/listener.h"

extern const struct listener access_listener;

/* Call it before anything is hooked. */
void prepare_access_checks(void);

#endif
