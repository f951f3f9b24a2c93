/* A graph's nodes and edges, as the driver describes them, with its child graphs unfolded. */
#ifndef AGENT_ACCESSES_GRAPH_NODES_H
#define AGENT_ACCESSES_GRAPH_NODES_H

#include "agent/accesses/work.h"

struct graph_node {
    CUgraphNode handle;
    struct work *work; /* NULL if its accesses are not known; it is never shared */
    CUevent event;     /* that it records, or waits for */
    bool records_event;
    bool is_disabled;
    uint32_t first_edge; /* these two are for those that leave it */
    uint32_t edge_count;
};

struct graph_edge {
    uint32_t from;
    uint32_t to;
};

struct graph_nodes {
    uint32_t count;
    uint32_t edge_count;
    struct graph_node *each;
    struct graph_edge *edges;
    uint32_t *order; /* of the nodes, each behind those that it depends on */
    bool has_events;
    bool has_hidden_order; /* a host function, or work that may wait for a flag or set one */
    bool is_incomplete;
};

struct graph_nodes read_graph_nodes(CUgraph graph);
void free_graph_nodes(struct graph_nodes *nodes);

/* `event` has the details of a kernel, a copy or a memset. NULL for anything else. */
struct work *new_node_work(const struct event *event);

#endif
