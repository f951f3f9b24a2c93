/* The modern fake driver's graphs. A test fills in their nodes itself. */
#include "support/fake_driver.h"

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters,readability-inconsistent-declaration-parameter-name)

static struct CUgraphExec_st {
    bool is_alive;
} only_runnable;

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode *nodes, size_t *count)
{
    *count = graph->count;
    for (size_t i = 0; nodes && i < graph->count; i++)
        nodes[i] = &graph->nodes[i];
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
    only_runnable.is_alive = true;
    *runnable = &only_runnable;
    return CUDA_SUCCESS;
}

CUresult cuGraphExecMemcpyNodeSetParams(CUgraphExec runnable, CUgraphNode node,
                                        const CUDA_MEMCPY3D *copy, CUcontext context)
{
    return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec runnable)
{
    runnable->is_alive = false;
    return CUDA_SUCCESS;
}

/* A copy that faults fails the launch itself. */
CUresult cuGraphLaunch(CUgraphExec runnable, CUstream stream)
{
    if (!runnable->is_alive)
        return fake_failure(CUDA_ERROR_INVALID_VALUE, __func__,
                            "Graph is not a valid executable graph");
    cuLaunchKernel((CUfunction)runnable, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL);
    return cuStreamQuery(stream) == CUDA_ERROR_LAUNCH_FAILED ? CUDA_ERROR_LAUNCH_FAILED
                                                             : CUDA_SUCCESS;
}

// NOLINTEND(misc-unused-parameters,readability-inconsistent-declaration-parameter-name)
