/* Whether the agent may make calls of its own. */
#ifndef AGENT_REGISTRY_DRIVER_USE_H
#define AGENT_REGISTRY_DRIVER_USE_H

#include <stdbool.h>

/* Call it once, before anything is hooked. */
void prepare_driver_use(bool (*has_faulted)(void));

void note_driver_use(void);

/* From a process that had used CUDA, so that nothing that was kept is this one's. */
bool is_forked_off(void);

/* Not then, nor after a fault. */
bool may_call_driver(void);

#endif
