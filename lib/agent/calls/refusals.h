/* The calls that the runtime refuses by itself, which show only in the driver's log. */
#ifndef AGENT_CALLS_REFUSALS_H
#define AGENT_CALLS_REFUSALS_H

/* Call it once CUDA has started. Later calls do nothing. */
void listen_for_refusals(void);

#endif
