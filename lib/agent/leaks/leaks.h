/* Finding what the program made and never freed, under --leaks or CUCHECK_LEAKS. */
#ifndef AGENT_LEAKS_LEAKS_H
#define AGENT_LEAKS_LEAKS_H

#include "agent/listener.h"

extern const struct listener leak_listener;

/* Call it before anything is hooked. */
void leaks_prepare(void);

#endif
