/* With dumps armed, the work behind a late fault runs until the dump begins. But the page fault is
 * listed before that, in memory that the GPU can read. So a stream first waits for that list to be
 * empty, ahead of work that shows its results to the host or to another process. Where that would
 * be slow, or cannot be, as in a graph, dumps are paused instead. */
#ifndef AGENT_FAULT_GATE_H
#define AGENT_FAULT_GATE_H

#include "agent/listener.h"

extern const struct listener gate_listener;

#endif
