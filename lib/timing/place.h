/* A stream and the context that it belongs to. Timing goes through the driver, whose events and
 * streams are the runtime's too, so one implementation serves every kind of program. */
#ifndef TIMING_PLACE_H
#define TIMING_PLACE_H

#include "check/failure.h"
#include "cuda/context.h"

struct place {
    struct context context;
    CUstream stream;
    bool capturing;
};

/* Starts CUDA, as the caller's runtime would, if this thread has no context yet. */
cucheck_status find_place(const struct own_call *call, CUstream stream, struct place *place);

/* Reports a context that is no longer alive. */
cucheck_status require_context(const struct own_call *call, const struct context *context);

/* SCOPED_CONTEXT, only if the stream needs it: a default stream means the current context's. */
#define SCOPED_PLACE(place) \
    SCOPED_CONTEXT(is_default_stream((place)->stream) ? &(place)->context : NULL)

/* Turns a driver status into one of ours, reporting a failure. */
cucheck_status driver_result(const struct own_call *call, CUresult status, const char *step);

#define MISUSE(call, ...) fail_own_call(call, CUCHECK_ERROR_MISUSE, __VA_ARGS__)

#endif
