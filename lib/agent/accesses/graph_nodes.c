#include "agent/accesses/graph_nodes.h"

#include "agent/accesses/launches.h"
#include "agent/guard/aliases.h"
#include "agent/record/recorder.h"
#include "agent/registry/shared_record.h"
#include "cuda/driver.h"

#include <stdlib.h>

enum { MOST_NESTING = 8, EDGE_DATA_SIZE = 8 };

/* Both lists grow by doubling, at the counts that are powers of two. */
static bool grow(void *list, uint32_t count, size_t size)
{
    void **const items = list;
    if (count & (count - 1))
        return true;
    void *const larger = reallocarray(*items, count ? 2 * (size_t)count : 1, size);
    if (larger)
        *items = larger;
    return larger != NULL;
}

static void add_node(struct graph_nodes *nodes, struct graph_node node)
{
    nodes->is_incomplete |= !grow((void *)&nodes->each, nodes->count, sizeof node);
    if (nodes->is_incomplete)
        free(node.work);
    else
        nodes->each[nodes->count++] = node;
}

static void add_edge(struct graph_nodes *nodes, uint32_t from, uint32_t to)
{
    nodes->is_incomplete |= !grow((void *)&nodes->edges, nodes->edge_count, sizeof *nodes->edges);
    if (!nodes->is_incomplete)
        nodes->edges[nodes->edge_count++] = (struct graph_edge){from, to};
}

struct work *new_node_work(const struct event *event)
{
    if (event->details_kind == PARAMETER_KERNEL_NODE) {
        const struct launch_request request = request_of_node(event->details);
        return new_launch_work(&request, learn_kernel(record_in_use(), request.kernel));
    }
    const CUDA_MEMSET_NODE_PARAMS *const fill =
        fill_in_details(event->details_kind, event->details);
    if (!fill && !copy_in_details(event->details_kind, event->details))
        return NULL;
    struct event copy = {.operation = fill ? OP_FILL : OP_COPY,
                         .details = event->details,
                         .details_kind = event->details_kind};
    decode_copy_details(&copy);
    struct work *const work = new_copy_work(&copy, 0);
    if (!work)
        return NULL;
    work->writes_zeros = fill && !fill->value;
    for (size_t side = 0; side < SIDE_COUNT; side++)
        work->rows[side].address = address_behind_alias(work->rows[side].address);
    return work;
}

static struct work *read_work(const struct driver *driver, CUgraphNode node, CUgraphNodeType type)
{
    CUDA_KERNEL_NODE_PARAMS launch = {0};
    CUDA_MEMCPY3D copy = {0};
    CUDA_MEMSET_NODE_PARAMS fill = {0};
    struct event event = {0};
    if (type == CU_GRAPH_NODE_TYPE_KERNEL && !driver->node_launch(node, &launch))
        event = (struct event){.details = &launch, .details_kind = PARAMETER_KERNEL_NODE};
    else if (type == CU_GRAPH_NODE_TYPE_MEMCPY && !driver->node_copy(node, &copy))
        event = (struct event){.details = &copy, .details_kind = PARAMETER_COPY_3D};
    else if (type == CU_GRAPH_NODE_TYPE_MEMSET && !driver->node_fill(node, &fill))
        event = (struct event){.details = &fill, .details_kind = PARAMETER_FILL_NODE};
    if (launch.kern) /* its library is known, where its function may not be */
        launch.func = NULL;
    struct work *const work = new_node_work(&event);
    if (work)
        work->name.node_site = site_of_node(record_in_use(), node);
    return work;
}

/* A conditional node's body may hold nothing that orders other work, short of a kernel. */
static bool is_plain_type(CUgraphNodeType type)
{
    enum { CONDITIONAL = 13 }; /* since CUDA 12.3 */
    return type != CU_GRAPH_NODE_TYPE_HOST &&
           (type <= CU_GRAPH_NODE_TYPE_EVENT_RECORD || type == CU_GRAPH_NODE_TYPE_MEM_ALLOC ||
            type == CU_GRAPH_NODE_TYPE_MEM_FREE || (int)type == CONDITIONAL);
}

static void read_graph(struct graph_nodes *nodes, CUgraph graph, int depth);

/* A child graph lies between two nodes that do nothing. */
static void read_child(struct graph_nodes *nodes, CUgraphNode handle, int depth)
{
    CUgraph child = NULL;
    const uint32_t entry = nodes->count - 1;
    nodes->is_incomplete |= driver_if_loaded()->node_graph(handle, &child) != CUDA_SUCCESS;
    read_graph(nodes, child, depth + 1);
    const uint32_t end = nodes->count;
    add_node(nodes, (struct graph_node){0});
    add_edge(nodes, entry, end);
    for (uint32_t i = entry + 1; i < end; i++) {
        add_edge(nodes, entry, i);
        add_edge(nodes, i, end);
    }
}

static void read_node(struct graph_nodes *nodes, CUgraphNode handle, int depth)
{
    const struct driver *const driver = driver_if_loaded();
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_HOST;
    driver->node_type(handle, &type);
    struct graph_node node = {.handle = handle,
                              .work = read_work(driver, handle, type),
                              .records_event = type == CU_GRAPH_NODE_TYPE_EVENT_RECORD};
    if (node.records_event)
        nodes->is_incomplete |= driver->node_recorded_event(handle, &node.event) != CUDA_SUCCESS;
    else if (type == CU_GRAPH_NODE_TYPE_WAIT_EVENT)
        nodes->is_incomplete |= driver->node_awaited_event(handle, &node.event) != CUDA_SUCCESS;
    nodes->has_events |= node.event != NULL;
    nodes->has_hidden_order |= !is_plain_type(type) || (node.work && node.work->is_gate) ||
                               (node.event && is_shared_event(record_in_use(), node.event));
    add_node(nodes, node);
    if (type == CU_GRAPH_NODE_TYPE_GRAPH && !nodes->is_incomplete)
        read_child(nodes, handle, depth);
}

struct node_place {
    CUgraphNode handle;
    uint32_t first;
    uint32_t last;
};

static int compare_handles(const void *left, const void *right)
{
    const uintptr_t one = (uintptr_t)((const struct node_place *)left)->handle;
    const uintptr_t other = (uintptr_t)((const struct node_place *)right)->handle;
    return (one > other) - (one < other);
}

static void read_edges(struct graph_nodes *nodes, CUgraph graph, const struct node_place *places,
                       size_t place_count)
{
    const struct driver *const driver = driver_if_loaded();
    size_t count = 0;
    nodes->is_incomplete |= driver->graph_edges(graph, NULL, NULL, NULL, &count) != CUDA_SUCCESS;
    if (!count)
        return;
    CUgraphNode *const ends = calloc(count, 2 * sizeof(CUgraphNode) + EDGE_DATA_SIZE);
    const size_t room = count;
    nodes->is_incomplete |=
        !ends || driver->graph_edges(graph, ends, ends + room, (void *)(ends + 2 * room), &count);
    for (size_t i = 0; ends && !nodes->is_incomplete && i < count; i++) {
        const struct node_place *const from =
            bsearch(&(struct node_place){.handle = ends[i]}, places, place_count, sizeof *places,
                    compare_handles);
        const struct node_place *const to =
            bsearch(&(struct node_place){.handle = ends[room + i]}, places, place_count,
                    sizeof *places, compare_handles);
        if (from && to)
            add_edge(nodes, from->last, to->first);
        else
            nodes->is_incomplete = true;
    }
    free((void *)ends);
}

static void read_graph(struct graph_nodes *nodes, CUgraph graph, int depth)
{
    const struct driver *const driver = driver_if_loaded();
    size_t count = 0;
    nodes->is_incomplete |= depth == MOST_NESTING || driver->graph_nodes(graph, NULL, &count);
    if (nodes->is_incomplete || !count)
        return;
    CUgraphNode *const handles = calloc(count, sizeof(CUgraphNode));
    struct node_place *const places = calloc(count, sizeof *places);
    if (handles && places && driver->graph_nodes(graph, handles, &count) == CUDA_SUCCESS) {
        for (size_t i = 0; i < count; i++) {
            places[i] = (struct node_place){handles[i], nodes->count, 0};
            read_node(nodes, handles[i], depth);
            places[i].last = nodes->count - 1;
        }
        qsort(places, count, sizeof *places, compare_handles);
        read_edges(nodes, graph, places, count);
    } else {
        nodes->is_incomplete = true;
    }
    free((void *)handles);
    free(places);
}

static int compare_edges(const void *left, const void *right)
{
    const uint32_t one = ((const struct graph_edge *)left)->from;
    const uint32_t other = ((const struct graph_edge *)right)->from;
    return (one > other) - (one < other);
}

static bool sort_nodes(struct graph_nodes *nodes)
{
    nodes->order = calloc(nodes->count, 2 * sizeof *nodes->order);
    if (!nodes->order)
        return false;
    uint32_t *const awaited = nodes->order + nodes->count;
    if (nodes->edge_count)
        qsort(nodes->edges, nodes->edge_count, sizeof *nodes->edges, compare_edges);
    for (uint32_t i = nodes->edge_count; i-- > 0;) {
        nodes->each[nodes->edges[i].from].first_edge = i;
        nodes->each[nodes->edges[i].from].edge_count++;
        awaited[nodes->edges[i].to]++;
    }
    uint32_t sorted = 0;
    for (uint32_t i = 0; i < nodes->count; i++)
        if (!awaited[i])
            nodes->order[sorted++] = i;
    for (uint32_t i = 0; i < sorted; i++) {
        const struct graph_node *const node = &nodes->each[nodes->order[i]];
        for (uint32_t j = node->first_edge; j < node->first_edge + node->edge_count; j++)
            if (--awaited[nodes->edges[j].to] == 0)
                nodes->order[sorted++] = nodes->edges[j].to;
    }
    return sorted == nodes->count;
}

struct graph_nodes read_graph_nodes(CUgraph graph)
{
    struct graph_nodes nodes = {0};
    read_graph(&nodes, graph, 0);
    if (nodes.count && !nodes.is_incomplete)
        nodes.is_incomplete = !sort_nodes(&nodes);
    return nodes;
}

void free_graph_nodes(struct graph_nodes *nodes)
{
    for (uint32_t i = 0; i < nodes->count; i++)
        free(nodes->each[i].work);
    free(nodes->each);
    free(nodes->edges);
    free(nodes->order);
    *nodes = (struct graph_nodes){0};
}
