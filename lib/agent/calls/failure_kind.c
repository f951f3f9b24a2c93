#include "agent/calls/failure_kind.h"

#include "util/text.h"

enum failure_kind kind_of_call(const struct driver_call *call)
{
    switch (call->event.operation) {
    case OP_LAUNCH:
    case OP_LAUNCH_GRAPH:
    case OP_COPY:
    case OP_FILL:
    case OP_AWAIT_EVENT:
    case OP_AWAIT_VALUE:
    case OP_SIGNAL:
    case OP_HOST_FUNCTION:
    case OP_CALLBACK:
    case OP_RECORD_EVENT:
    case OP_WAIT_CONTEXT:
    case OP_WAIT_STREAM:
    case OP_WAIT_EVENT:
    case OP_TIME_EVENTS:
    case OP_MAP:
    case OP_UNMAP:
    case OP_FREE:
    case OP_DESTROY_HANDLE:
    case OP_BEGIN_CAPTURE:
    case OP_UPDATE_NODE:
        return FAILURE_OF_WORK;
    case OP_ALLOCATE:
    case OP_ALLOCATE_ROWS:
    case OP_ALLOCATE_MANAGED:
    case OP_ALLOCATE_PINNED:
    case OP_ALLOCATE_FROM_POOL:
    case OP_CREATE_PAGES:
    case OP_OPEN_SHARED:
    case OP_MAKE_STREAM:
    case OP_MAKE_EVENT:
    case OP_END_CAPTURE:
    case OP_ADD_NODE:
    case OP_INSTANTIATE:
        return FAILURE_TO_MAKE;
    case OP_FREE_HOST: /* a program may unregister what it has only tried to register */
        return strcmp(call->hooked->name, "cuMemFreeHost") == 0 ? FAILURE_OF_WORK
                                                                : FAILURE_HARMLESS;
    case OP_START:
        return FAILURE_TO_START;
    default:
        return starts_with(call->hooked->name, "cuLibrary") ||
                       starts_with(call->hooked->name, "cuModule") ||
                       starts_with(call->hooked->name, "cuKernelGetFunction")
                   ? FAILURE_TO_LOAD
                   : FAILURE_HARMLESS;
    }
}

static bool is_about_code(CUresult status)
{
    return status == CUDA_ERROR_NO_BINARY_FOR_GPU || status == CUDA_ERROR_INVALID_PTX ||
           status == CUDA_ERROR_UNSUPPORTED_PTX_VERSION ||
           status == CUDA_ERROR_JIT_COMPILER_NOT_FOUND;
}

/* With no context, the runtime makes one and calls again. */
static bool is_harmless(CUresult status)
{
    return status == CUDA_ERROR_NOT_READY || status == CUDA_ERROR_DEINITIALIZED ||
           status == CUDA_ERROR_INVALID_CONTEXT || status == CUDA_ERROR_CONTEXT_IS_DESTROYED ||
           status == CUDA_ERROR_NOT_INITIALIZED;
}

enum failure_kind kind_of_failure(const struct driver_call *call)
{
    const enum failure_kind kind = kind_of_call(call);
    if (kind == FAILURE_TO_START)
        return kind;
    if (is_harmless(call->status) || (kind == FAILURE_TO_LOAD && !is_about_code(call->status)))
        return FAILURE_HARMLESS;
    return kind;
}
