/* Graphs that are ready to run. At its first launches, and at a few later ones, each of a graph's
 * nodes is checked as work of its own. Call these without the lock. */
#ifndef AGENT_ACCESSES_GRAPHS_H
#define AGENT_ACCESSES_GRAPHS_H

#include "intercept/call.h"

void learn_graph(CUgraphExec runnable, CUgraph definition, bool is_update);
void change_graph_node(const struct driver_call *call);
void forget_graph(CUgraphExec runnable);

struct graph_launch;
struct graph_launch *begin_graph_launch(const struct driver_call *call);
void end_graph_launch(const struct driver_call *call, struct graph_launch *launch);

#endif
