/* A stream and the context that it belongs to. Timing goes through the driver, whose events and
 * streams are the runtime's too, so one implementation serves every kind of program. */
#ifndef TIMING_PLACE_H
#define TIMING_PLACE_H

#include "check/failure.h"
#include "cuda/driver.h"

/* A reset context keeps its handle, but gets a new id. */
struct context {
    const struct driver *driver;
    CUcontext handle;
    unsigned long long id;
};

struct place {
    struct context context;
    CUstream stream;
    bool capturing;
};

static inline bool is_default_stream(CUstream stream)
{
    return !stream || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
}

/* Starts CUDA, as the caller's runtime would, if this thread has no context yet. */
cucheck_status find_place(const struct own_call *call, CUstream stream, struct place *place);

/* 0 while the context lives. Handing the driver an event of a dead one would crash. */
CUresult context_status(const struct context *context);
cucheck_status require_context(const struct own_call *call, const struct context *context);

/* Makes a context current until the end of the scope. */
#define SCOPED_CONTEXT(context)                                                            \
    __attribute__((cleanup(leave_context), unused)) const struct driver *const pushed_on = \
        enter_context(context)
/* The same, only if the stream needs it: a default stream means the current context's. */
#define SCOPED_PLACE(place) \
    SCOPED_CONTEXT(is_default_stream((place)->stream) ? &(place)->context : NULL)
const struct driver *enter_context(const struct context *context);
void leave_context(const struct driver *const *pushed_on);

/* Turns a driver status into one of ours, reporting a failure. */
cucheck_status driver_result(const struct own_call *call, CUresult status, const char *step);

#define MISUSE(call, ...) fail_own_call(call, CUCHECK_ERROR_MISUSE, __VA_ARGS__)

#endif
