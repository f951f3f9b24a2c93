/* The modern fake driver's captures, and the nodes that a program adds itself. */
#include "support/fake_streams.h"

#include "cuda/types.h"

#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter,readability-inconsistent-declaration-parameter-name)

enum { MAX_GRAPHS = 64 };

static struct CUgraph_st graphs[MAX_GRAPHS];
static atomic_size_t graph_count;
static atomic_bool is_invalidated;

static CUgraphNode add_node(CUgraph graph, struct CUgraphNode_st given)
{
    if (graph->count == FAKE_MAX_NODES)
        abort();
    struct CUgraphNode_st *const node = &graph->nodes[graph->count++];
    *node = given;
    for (size_t i = 0; given.launch.func && i < given.launch.func->word_count; i++)
        node->arguments[i] = memcpy(&node->words[i], given.launch.kernelParams[i], 8);
    node->launch.kernelParams = node->arguments;
    return node;
}

bool fake_capture(struct CUstream_st *stream, struct CUgraphNode_st node)
{
    if (fake_is_legacy_forbidden(stream))
        is_invalidated = true;
    if (!stream->capture)
        return false;
    node.dependencies = stream->captured_nodes;
    stream->last_node = add_node(stream->capture, node);
    stream->captured_nodes = 1U << (stream->capture->count - 1);
    return true;
}

CUresult cuStreamBeginCapture(CUstream handle, CUstreamCaptureMode mode)
{
    struct CUstream_st *const stream = fake_stream(handle);
    if (stream->handle == CU_STREAM_LEGACY)
        return fake_failure(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, __func__, NULL);
    if (stream->capture)
        return fake_failure(CUDA_ERROR_ILLEGAL_STATE, __func__, NULL);
    stream->capture = &graphs[graph_count++ % MAX_GRAPHS];
    stream->capture->count = 0;
    stream->last_node = NULL;
    return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph)
{
    *graph = fake_stream(stream)->capture;
    if (!*graph)
        return fake_failure(CUDA_ERROR_ILLEGAL_STATE, __func__, NULL);
    fake_end_capture(*graph);
    return atomic_exchange(&is_invalidated, false)
               ? fake_failure(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, __func__, NULL)
               : CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream handle, CUstreamCaptureStatus *status)
{
    const struct CUstream_st *const stream = fake_stream(handle);
    *status = stream->capture ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
    return fake_is_legacy_forbidden(stream) ? CUDA_ERROR_STREAM_CAPTURE_IMPLICIT : CUDA_SUCCESS;
}

CUresult cuStreamGetCaptureInfo_v3(CUstream handle, CUstreamCaptureStatus *status, cuuint64_t *id,
                                   CUgraph *graph, const CUgraphNode **last,
                                   const CUgraphEdgeData **edges, size_t *count)
{
    const struct CUstream_st *const stream = fake_stream(handle);
    if (graph)
        *graph = stream->capture;
    if (last)
        *last = &stream->last_node;
    if (count)
        *count = stream->capture && stream->last_node;
    return cuStreamIsCapturing(handle, status);
}

/* The address is fixed as the node is made, and no buffer is there until the graph runs. Where
 * bytes move, it is there at once. */
CUresult cuGraphAddMemAllocNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *before,
                                size_t count, CUDA_MEM_ALLOC_NODE_PARAMS *allocation)
{
    static CUdeviceptr unused = 0xa02000000;
    allocation->dptr = unused;
    unused += allocation->bytesize;
    *node = add_node(graph, (struct CUgraphNode_st){0});
    return fake.moves_bytes ? cuMemAlloc(&allocation->dptr, allocation->bytesize) : CUDA_SUCCESS;
}

// NOLINTEND(misc-unused-parameters,readability-non-const-parameter,readability-inconsistent-declaration-parameter-name)
