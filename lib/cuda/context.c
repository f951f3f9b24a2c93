#include "cuda/context.h"

CUresult context_status(const struct context *context)
{
    unsigned long long id = 0;
    const CUresult status = context->driver->context_id(context->handle, &id);
    return status == 0 && id != context->id ? CUDA_ERROR_CONTEXT_IS_DESTROYED : status;
}

const struct driver *enter_context(const struct context *context)
{
    CUcontext current = NULL;
    if (!context)
        return NULL;
    context->driver->context_current(&current);
    return current != context->handle && context->driver->context_push(context->handle) == 0
               ? context->driver
               : NULL;
}

void leave_context(const struct driver *const *pushed_on)
{
    CUcontext popped;
    if (*pushed_on)
        (*pushed_on)->context_pop(&popped);
}
