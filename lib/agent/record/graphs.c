/* The kernels, copies and memsets of the graphs that are ready to run. Each graph has a run of
 * entries in the nodes' ring, which its launches refer to. */
#include "agent/record/writing.h"

#include "agent/guard/aliases.h"
#include "util/hash.h"

#include <stdlib.h>

enum { MAX_NESTING = 8 };

static uint64_t site_key(uint64_t node)
{
    return hash_number('S', hash_number(0, node));
}

static uint64_t place_key(uint64_t node)
{
    return hash_number('P', hash_number(0, node));
}

static uint64_t launch_key(uint64_t node)
{
    return hash_number('L', hash_number(0, node));
}

/* `launch` is the one that was captured, plus 1; or 0. Only arrays need it. */
void note_node_origin(struct record *record, uint64_t node, uint32_t site, uint64_t launch)
{
    cache_put(record, site_key(node), site);
    if (record->has_arrays)
        cache_put(record, launch_key(node), (uint32_t)launch);
}

uint32_t site_of_node(const struct record *record, CUgraphNode node)
{
    uint32_t site = 0;
    cache_find(record, site_key((uintptr_t)node), &site);
    return site;
}

/* The cache keeps only the number's lower bits. */
static uint64_t captured_launch(const struct record *record, uint64_t node)
{
    uint32_t lower_bits = 0;
    cache_find(record, launch_key(node), &lower_bits);
    const uint64_t now = moment_now(record);
    return lower_bits ? now - (now - lower_bits) % (1U << CACHED_VALUE_BITS) : 0;
}

/* The stream's next work would depend on the node that was just made. */
void note_captured_work(struct record *record, const struct driver_call *call, uint32_t site)
{
    CUstreamCaptureStatus status;
    const CUgraphNode *last = NULL;
    const CUgraphEdgeData *edges = NULL;
    size_t count = 0;
    if (driver_if_loaded()->stream_capture_state(call->event.stream, &status, NULL, NULL, &last,
                                                 &edges, &count) == CUDA_SUCCESS &&
        count == 1)
        note_node_origin(record, (uintptr_t)last[0], site, call->found.launch);
}

struct node_list {
    size_t count;
    CUgraphNode *each;
};

/* A conditional node gets an entry that stays empty, to show that some kernels are missing. */
static bool is_recorded(CUgraphNodeType type)
{
    enum { CONDITIONAL = 13 }; /* since CUDA 12.3 */
    return type == CU_GRAPH_NODE_TYPE_KERNEL || type == CU_GRAPH_NODE_TYPE_MEMCPY ||
           type == CU_GRAPH_NODE_TYPE_MEMSET || (int)type == CONDITIONAL;
}

static void list_nodes(const struct driver *driver, CUgraph graph, int depth,
                       struct node_list *list)
{
    size_t count = 0;
    if (depth == MAX_NESTING || driver->graph_nodes(graph, NULL, &count) != CUDA_SUCCESS || !count)
        return;
    CUgraphNode *const nodes = calloc(count, sizeof(CUgraphNode));
    if (!nodes || driver->graph_nodes(graph, nodes, &count) != CUDA_SUCCESS)
        count = 0;
    for (size_t i = 0; i < count && list->count < KEPT_NODES; i++) {
        CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
        CUgraph child = NULL;
        driver->node_type(nodes[i], &type);
        if (is_recorded(type))
            list->each[list->count++] = nodes[i];
        else if (type == CU_GRAPH_NODE_TYPE_GRAPH &&
                 driver->node_graph(nodes[i], &child) == CUDA_SUCCESS)
            list_nodes(driver, child, depth + 1, list);
    }
    free(nodes);
}

/* With `is_rewrite`, the entry is this node's already. */
static void write_node(struct record *record, struct launch *entry, uint32_t kernel,
                       const struct launch_request *request, bool is_rewrite)
{
    const uint64_t units = units_for(record, kernel);
    if (!is_rewrite || units > units_for(record, entry->kernel) ||
        !are_arguments_kept(entry->arguments, record->nodes.cursor, KEPT_NODES))
        entry->arguments =
            (int32_t)(atomic_fetch_add(&record->nodes.cursor, units << CURSOR_SPLIT) >>
                      CURSOR_SPLIT);
    if (!copy_arguments(in_store(&record->store, kernel), request,
                        record->nodes.bytes + argument_offset(entry->arguments, KEPT_NODES)))
        entry->arguments = NO_ARGUMENTS;
    entry->kernel = kernel;
    entry->shape = request->shape;
    entry->tick = moment_now(record);
}

struct launch_request request_of_node(const CUDA_KERNEL_NODE_PARAMS *node)
{
    /* The first version of the struct has no `kern`, and always has `func`. */
    return (struct launch_request){node->func ? node->func : (CUfunction)node->kern,
                                   {{node->gridDimX, node->gridDimY, node->gridDimZ},
                                    {node->blockDimX, node->blockDimY, node->blockDimZ},
                                    node->sharedMemBytes},
                                   node->kernelParams,
                                   node->extra,
                                   NULL};
}

static void write_kernel(struct record *record, struct launch *entry,
                         const CUDA_KERNEL_NODE_PARAMS *given, bool is_rewrite)
{
    const struct launch_request request = request_of_node(given);
    write_node(record, entry, learn_kernel(record, request.kernel), &request, is_rewrite);
}

static void write_copy(struct record *record, struct launch *entry, const char *signature,
                       uint64_t to, uint64_t from, uint64_t size)
{
    void *arguments[] = {&to, &from, &size};
    write_node(record, entry, learn_copy(record, signature),
               &(struct launch_request){.arguments = arguments}, false);
}

static uint64_t address_of_side(CUmemorytype type, const void *host, CUdeviceptr device)
{
    if (type == CU_MEMORYTYPE_ARRAY)
        return 0;
    return address_behind_alias(type == CU_MEMORYTYPE_HOST ? (uintptr_t)host : device);
}

/* False if the driver does not tell what the node does. */
static bool write_any_node(struct record *record, struct launch *entry, CUgraphNode node)
{
    const struct driver *const driver = driver_if_loaded();
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    CUDA_KERNEL_NODE_PARAMS launch = {0};
    CUDA_MEMCPY3D copy = {0};
    CUDA_MEMSET_NODE_PARAMS fill = {0};
    driver->node_type(node, &type);
    if (type == CU_GRAPH_NODE_TYPE_KERNEL && driver->node_launch(node, &launch) == CUDA_SUCCESS)
        write_kernel(record, entry, &launch, false);
    else if (type == CU_GRAPH_NODE_TYPE_MEMCPY && driver->node_copy(node, &copy) == CUDA_SUCCESS)
        write_copy(record, entry, "memcpy(void*, void const*, unsigned long)",
                   address_of_side(copy.dstMemoryType, copy.dstHost, copy.dstDevice),
                   address_of_side(copy.srcMemoryType, copy.srcHost, copy.srcDevice),
                   copy.WidthInBytes * copy.Height * copy.Depth);
    else if (type == CU_GRAPH_NODE_TYPE_MEMSET && driver->node_fill(node, &fill) == CUDA_SUCCESS)
        write_copy(record, entry, "memset(void*, int, unsigned long)", fill.dst, fill.value,
                   fill.width * fill.height * fill.elementSize);
    else
        return false;
    return true;
}

void note_graph(struct record *record, CUgraphExec runnable, CUgraph graph)
{
    const struct driver *const driver = driver_if_loaded();
    struct node_list list = {0, reallocarray(NULL, KEPT_NODES, sizeof(CUgraphNode))};
    if (driver && list.each)
        list_nodes(driver, graph, 0, &list);
    const uint64_t first = atomic_fetch_add(&record->nodes.cursor, list.count) & ENTRY_MASK;
    for (size_t i = 0; i < list.count; i++) {
        struct launch *const entry = &record->nodes.entries[(first + i) % KEPT_NODES];
        entry->number = 0;
        if (!write_any_node(record, entry, list.each[i]))
            continue;
        entry->node = (uintptr_t)list.each[i];
        entry->site = site_of_node(record, list.each[i]);
        if (record->has_arrays)
            record->captures_of_nodes[entry - record->nodes.entries] =
                captured_launch(record, entry->node);
        cache_put(record, place_key(entry->node), (uint32_t)i);
        entry->number = first + i + 1;
    }
    mark_handle(record, (uintptr_t)runnable, list.count, first);
    free(list.each);
}

static struct launch *entry_if(struct record *record, const struct object *graph, uint64_t place,
                               uint64_t node)
{
    struct launch *const entry = &record->nodes.entries[(graph->mark + place) % KEPT_NODES];
    return place < graph->size && entry->number == graph->mark + place + 1 && entry->node == node
               ? entry
               : NULL;
}

static struct launch *find_node(struct record *record, const struct object *graph, uint64_t node)
{
    uint32_t likely = 0;
    cache_find(record, place_key(node), &likely);
    struct launch *entry = entry_if(record, graph, likely, node);
    for (uint64_t place = 0; !entry && place < graph->size; place++)
        entry = entry_if(record, graph, place, node);
    return entry;
}

void note_node_update(struct record *record, const struct driver_call *call)
{
    const struct event *const event = &call->event;
    const bool is_kernel = event->details_kind == PARAMETER_KERNEL_NODE;
    struct object graph;
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_KERNEL;
    copy_object(record, (uintptr_t)event->graph, true, &graph);
    struct launch *const entry = find_node(record, &graph, (uintptr_t)event->node);
    if (!is_kernel)
        driver_if_loaded()->node_type(event->node, &type);
    if (entry && is_kernel) {
        write_kernel(record, entry, event->details, true);
        entry->site = site_of_call(record, call);
        if (record->has_arrays)
            record->captures_of_nodes[entry - record->nodes.entries] = 0;
    } else if (entry) {
        entry->arguments = NO_ARGUMENTS;
    } else if (is_recorded(type) || type == CU_GRAPH_NODE_TYPE_GRAPH) {
        /* Some node has changed, and it is not known which. */
        mark_handle(record, (uintptr_t)event->graph, 0, 0);
    }
}
