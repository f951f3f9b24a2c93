#include "timing/place.h"

cucheck_status driver_result(const struct own_call *call, int status, const char *step)
{
    if (status == 0)
        return CUCHECK_OK;
    return status == CU_NOT_READY ? CUCHECK_PENDING
                                  : fail_cuda_call(call, CUCHECK_LIB_DRIVER, status, step);
}

static cucheck_status start_cuda(const struct own_call *call)
{
    static const char step[] = "starting CUDA";
    const int runtime_status = call->site->runtime_(CUCHECK_MAKE_CONTEXT_);
    if (runtime_status > 0)
        return fail_cuda_call(call, CUCHECK_LIB_CUDA, runtime_status, step);
    const struct driver *const driver = driver_load(NULL, 0);
    if (!driver)
        return fail_cuda_call(call, CUCHECK_LIB_CUDA, CU_INSUFFICIENT_DRIVER, step);
    if (runtime_status == 0)
        return CUCHECK_OK;

    /* The program has no runtime. Do as it would: device 0, for the life of the process. */
    cu_context context = NULL;
    int status = driver->init(0);
    if (status == 0)
        status = driver->primary_retain(&context, 0);
    if (status == 0)
        status = driver->context_set(context);
    return driver_result(call, status, step);
}

static int find_context(cu_stream stream, struct context *context)
{
    const struct driver *const driver = context->driver = driver_if_loaded();
    if (!driver)
        return CU_NOT_INITIALIZED;
    const int status = is_default_stream(stream) ? driver->context_current(&context->handle)
                                                 : driver->stream_context(stream, &context->handle);
    if (status != 0)
        return status;
    return context->handle ? driver->context_id(context->handle, &context->id) : CU_INVALID_CONTEXT;
}

cucheck_status find_place(const struct own_call *call, cu_stream stream, struct place *place)
{
    if (!stream && (call->site->build_ & CUCHECK_BUILD_PER_THREAD_))
        stream = (cu_stream)PER_THREAD_STREAM; // NOLINT(performance-no-int-to-ptr): CUDA's handle
    place->stream = stream;

    int status = find_context(stream, &place->context);
    if (status == CU_NOT_INITIALIZED || status == CU_STUB_LIBRARY ||
        (is_default_stream(stream) &&
         (status == CU_INVALID_CONTEXT || status == CU_CONTEXT_DESTROYED))) {
        const cucheck_status started = start_cuda(call);
        if (started != CUCHECK_OK)
            return started;
        status = find_context(stream, &place->context);
    }
    int capture = 0;
    if (status == 0)
        status = place->context.driver->stream_capturing(stream, &capture);
    place->capturing = capture != 0;
    return driver_result(call, status, "examining the stream");
}

int context_status(const struct context *context)
{
    unsigned long long id = 0;
    const int status = context->driver->context_id(context->handle, &id);
    return status == 0 && id != context->id ? CU_CONTEXT_DESTROYED : status;
}

cucheck_status require_context(const struct own_call *call, const struct context *context)
{
    const int status = context_status(context);
    if (status == CU_CONTEXT_DESTROYED)
        return MISUSE(call, "the context that this was recorded in has been destroyed or reset");
    return driver_result(call, status, "examining the context");
}

const struct driver *enter_context(const struct context *context)
{
    cu_context current = NULL;
    if (!context)
        return NULL;
    context->driver->context_current(&current);
    return current != context->handle && context->driver->context_push(context->handle) == 0
               ? context->driver
               : NULL;
}

void leave_context(const struct driver *const *pushed_on)
{
    cu_context popped;
    if (*pushed_on)
        (*pushed_on)->context_pop(&popped);
}

struct capture_mode relax_capture_mode(const struct driver *driver)
{
    struct capture_mode outer = {driver, CU_CAPTURE_MODE_RELAXED};
    driver->swap_capture_mode(&outer.mode);
    return outer;
}

void restore_capture_mode(struct capture_mode *outer)
{
    outer->driver->swap_capture_mode(&outer->mode);
}
