/* The modern fake driver's contexts. Every thread starts with the primary one current. */
#include "support/fake_streams.h"

#include <unistd.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter,readability-inconsistent-declaration-parameter-name)

enum { MAX_CONTEXTS = 4, MAX_DEPTH = 8 };

/* A new context gets the handle of a destroyed one, and an id of its own. */
static struct CUctx_st {
    unsigned long long id; /* 0 while there is none */
} contexts[MAX_CONTEXTS];

static _Thread_local struct {
    size_t depth;
    CUcontext each[MAX_DEPTH];
} stack;

#define PRIMARY ((CUcontext)&fake)

CUcontext fake_current_context(void)
{
    return stack.depth ? stack.each[stack.depth - 1] : PRIMARY;
}

CUresult cuCtxGetId(CUcontext context, unsigned long long *id)
{
    context = context ? context : fake_current_context();
    *id = context == PRIMARY ? fake.context_id : context->id;
    return *id ? CUDA_SUCCESS : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

CUresult cuCtxPushCurrent(CUcontext context)
{
    if (!context || stack.depth == MAX_DEPTH)
        return CUDA_ERROR_INVALID_VALUE;
    stack.each[stack.depth++] = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *context)
{
    if (stack.depth == 0)
        return CUDA_ERROR_INVALID_CONTEXT;
    *context = stack.each[--stack.depth];
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    fake_open_memory_driver();
    fake_offer_dumps();
    *context = PRIMARY;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device)
{
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *is_active)
{
    *flags = 0;
    *is_active = 1;
    return CUDA_SUCCESS;
}

CUresult cuCtxCreate_v2(CUcontext *context, unsigned flags, CUdevice device)
{
    static unsigned long long ids = 1000;
    fake_open_memory_driver();
    fake_offer_dumps();
    for (*context = contexts; *context < contexts + MAX_CONTEXTS; ++*context) {
        if (!(*context)->id) {
            (*context)->id = ++ids;
            return cuCtxPushCurrent(*context);
        }
    }
    return CUDA_ERROR_OUT_OF_MEMORY;
}

/* It waits for the work, and then deadlocks if that has faulted and is being dumped. */
CUresult cuCtxDestroy(CUcontext context)
{
    if (fake_fault_is("in_teardown"))
        fake_fault();
    while ((fake_is_halted() || !fake_has_finished(fake_awaited_by_context(context))) &&
           !fake_context_status())
        usleep(100);
    if (context != PRIMARY)
        context->id = 0;
    if (stack.depth && fake_current_context() == context)
        stack.depth--;
    return CUDA_SUCCESS;
}

// NOLINTEND(misc-unused-parameters,readability-non-const-parameter,readability-inconsistent-declaration-parameter-name)
