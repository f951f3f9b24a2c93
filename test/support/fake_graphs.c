/* The modern fake driver's graphs. A test may fill in their nodes itself. */
#include "support/fake_fault.h"
#include "support/fake_pointers.h"

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters,readability-inconsistent-declaration-parameter-name)

static struct CUgraphExec_st {
    bool is_alive;
    CUdeviceptr destination; /* of its first node, if that copies to a mapping */
} only_runnable;

CUresult cuGraphCreate(CUgraph *graph, unsigned flags)
{
    static struct CUgraph_st only_graph;
    only_graph.count = 0;
    *graph = &only_graph;
    return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph)
{
    return CUDA_SUCCESS;
}

CUresult cuGraphAddMemcpyNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *before,
                              size_t count, const CUDA_MEMCPY3D *copy, CUcontext context)
{
    if (graph->count == sizeof graph->nodes / sizeof *graph->nodes)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *node = &graph->nodes[graph->count++];
    **node = (struct CUgraphNode_st){.copy = *copy};
    return CUDA_SUCCESS;
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode *nodes, size_t *count)
{
    *count = graph->count;
    for (size_t i = 0; nodes && i < graph->count; i++)
        nodes[i] = &graph->nodes[i];
    return CUDA_SUCCESS;
}

CUresult cuGraphGetEdges_v2(CUgraph graph, CUgraphNode *from, CUgraphNode *to,
                            CUgraphEdgeData *data, size_t *count)
{
    size_t found = 0;
    for (size_t later = 0; later < graph->count; later++) {
        for (size_t earlier = 0; earlier < later; earlier++) {
            if (!(graph->nodes[later].dependencies >> earlier & 1U))
                continue;
            if (from && found < *count) {
                from[found] = &graph->nodes[earlier];
                to[found] = &graph->nodes[later];
            }
            found++;
        }
    }
    *count = found;
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType *type)
{
    *type = node->launch.func ? CU_GRAPH_NODE_TYPE_KERNEL : CU_GRAPH_NODE_TYPE_MEMCPY;
    return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS *launch)
{
    *launch = node->launch;
    return CUDA_SUCCESS;
}

CUresult cuGraphMemcpyNodeGetParams(CUgraphNode node, CUDA_MEMCPY3D *copy)
{
    *copy = node->copy;
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *runnable, CUgraph graph, unsigned long long flags)
{
    const CUdeviceptr destination = graph->count ? graph->nodes[0].copy.dstDevice : 0;
    only_runnable = (struct CUgraphExec_st){true, fake_mapping_at(destination) ? destination : 0};
    *runnable = &only_runnable;
    return CUDA_SUCCESS;
}

static bool is_in_other_context(CUdeviceptr old, CUdeviceptr replacement)
{
    const struct fake_allocation *const before = fake_allocation_at(old);
    const struct fake_allocation *const after = fake_allocation_at(replacement);
    return before && after && before->context != after->context;
}

CUresult cuGraphExecMemcpyNodeSetParams(CUgraphExec runnable, CUgraphNode node,
                                        const CUDA_MEMCPY3D *copy, CUcontext context)
{
    if (is_in_other_context(node->copy.dstDevice, copy->dstDevice) ||
        is_in_other_context(node->copy.srcDevice, copy->srcDevice))
        return fake_failure(CUDA_ERROR_INVALID_VALUE, __func__,
                            "Replacement operand type is incompatible with existing operand");
    return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec runnable)
{
    runnable->is_alive = false;
    return CUDA_SUCCESS;
}

/* A copy that faults fails the launch itself, unless its mapping has gone: then only the context
 * fails. */
CUresult cuGraphLaunch(CUgraphExec runnable, CUstream stream)
{
    if (!runnable->is_alive)
        return fake_failure(CUDA_ERROR_INVALID_VALUE, __func__,
                            "Graph is not a valid executable graph");
    if (runnable->destination && !fake_mapping_at(runnable->destination)) {
        fake_copy_faults();
        return CUDA_SUCCESS;
    }
    cuLaunchKernel((CUfunction)runnable, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL);
    return cuStreamQuery(stream) == CUDA_ERROR_LAUNCH_FAILED ? CUDA_ERROR_LAUNCH_FAILED
                                                             : CUDA_SUCCESS;
}

// NOLINTEND(misc-unused-parameters,readability-inconsistent-declaration-parameter-name)
