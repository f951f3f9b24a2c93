/* The functions that are intercepted, and what each one's parameters mean. */
#ifndef INTERCEPT_FUNCTIONS_H
#define INTERCEPT_FUNCTIONS_H

#include "protocol/failed_call.h"

enum operation {
    OP_OTHER,
    OP_LOOK_UP, /* no listener hears these four */
    OP_NCCL,
    OP_COMPILE,
    OP_ATTACH_PROFILER,
    OP_START,

    OP_CREATE_CONTEXT,
    OP_RETAIN_CONTEXT,  /* which may start a device's primary context */
    OP_CONVERT_CONTEXT, /* from a green one */
    OP_DESTROY_CONTEXT,
    OP_RESET_CONTEXT,
    OP_RELEASE_CONTEXT, /* which destroys the primary context if this is its last user */
    OP_SET_LIMIT,
    OP_LOAD,
    OP_LOAD_IMAGE, /* `data` is the image, or for the next its path */
    OP_LOAD_FILE,
    OP_FIND_CODE, /* gives another handle for a library's code */
    OP_UNLOAD,

    OP_LAUNCH,
    OP_LAUNCH_GRAPH,
    OP_LAUNCH_OBSOLETE, /* in a way whose kernel and stream are not followed */
    OP_COPY,
    OP_FILL,
    OP_AWAIT_EVENT, /* a stream does, not the host */
    OP_AWAIT_VALUE,
    OP_SIGNAL, /* a stream writes what the host or another process may be watching */
    OP_HOST_FUNCTION,
    OP_CALLBACK,
    OP_OTHER_WORK,
    OP_RECORD_EVENT,
    OP_ORDER_CONTEXT, /* a whole context records an event, or waits for one */

    OP_WAIT_CONTEXT,
    OP_WAIT_STREAM,
    OP_WAIT_EVENT,
    OP_TIME_EVENTS,

    OP_ALLOCATE,
    OP_ALLOCATE_ROWS,
    OP_ALLOCATE_MANAGED,
    OP_ALLOCATE_PINNED,
    OP_ALLOCATE_FROM_POOL,
    OP_CREATE_PAGES,
    OP_REGISTER,
    OP_MAP,
    OP_BORROW, /* memory that is a module's or another interface's */
    OP_OPEN_SHARED,
    OP_FREE,
    OP_FREE_HOST,
    OP_CLOSE_SHARED,
    OP_UNMAP,
    OP_QUERY_FREE_MEMORY,

    OP_MAKE_STREAM,
    OP_MAKE_EVENT,
    OP_OPEN_EVENT, /* of another process */
    OP_DESTROY_HANDLE,

    OP_BEGIN_CAPTURE,
    OP_END_CAPTURE,
    OP_ADD_NODE,
    OP_SET_NODE,
    OP_READ_NODE,
    OP_INSTANTIATE,
    OP_UPDATE_GRAPH, /* these two change a graph that is ready to run */
    OP_UPDATE_NODE,
    OP_SWITCH_NODE, /* of such a graph: on, off, or to another event */

    OP_QUERY_POINTER,
    OP_QUERY_POINTERS,
    OP_SET_POINTER_ATTRIBUTE,
    OP_QUERY_RANGE,
    OP_QUERY_PAGES,
    OP_QUERY_HOST_FLAGS,
    OP_USE_MANAGED_RANGE, /* gives advice on it, or asks about it */
    OP_MAKE_POOL,
    OP_SHARE_POOL,
    OP_ENABLE_PEER,
    OP_SHARE,
    OP_MAKE_TEXTURE,
    OP_QUERY_POOL,
    OP_SET_POOL_ATTRIBUTE,
    OPERATION_COUNT
};

/* How a call waits for the GPU. */
enum sync_kind {
    SYNC_NONE,
    SYNC_PURE,     /* it only waits or asks, so it may be made again */
    SYNC_STREAM,   /* for the work before it, as a blocking copy does */
    SYNC_POSSIBLE, /* it may block, whatever its name says */
    SYNC_CONTEXT,
    SYNC_LOADING /* for the whole context, if it has code to load */
};

/* The kinds of parameter that a report has no use for. */
enum {
    PARAMETER_DEVICE = ARGUMENT_KIND_COUNT,
    PARAMETER_FLAGS, /* or an attribute, or the size of an element */
    PARAMETER_COUNT,
    PARAMETER_VALUE_32,
    PARAMETER_VALUE_64,
    PARAMETER_CONTEXT,
    PARAMETER_POOL,
    PARAMETER_DEFINITION, /* a CUgraph */
    PARAMETER_NODE,
    PARAMETER_SECOND_RESULT,
    PARAMETER_HOST_FUNCTION,
    PARAMETER_DATA,
    PARAMETER_PITCH,
    PARAMETER_WIDTH,
    PARAMETER_HEIGHT,
    PARAMETER_WIDTH_16, /* in elements of that many bits */
    PARAMETER_WIDTH_32,
    PARAMETER_CONFIG, /* of cuLaunchKernelEx */
    PARAMETER_KERNEL_ARGUMENTS,
    PARAMETER_EXTRA,
    PARAMETER_DESTINATIONS, /* these three are the arrays of a batch of copies */
    PARAMETER_SOURCES,
    PARAMETER_SIZES,

    /* Each of these points at a struct, which becomes the event's `details`. */
    PARAMETER_DETAILS, /* of the one type that the operation has */
    PARAMETER_COPY_3D,
    PARAMETER_COPY_3D_PEER,
    PARAMETER_BATCH_COPY,   /* one CUDA_MEMCPY3D_BATCH_OP */
    PARAMETER_BATCH_COPIES, /* `count` of them */
    PARAMETER_KERNEL_NODE,
    PARAMETER_FILL_NODE,
    PARAMETER_HOST_NODE,
    PARAMETER_ALLOCATION_NODE,
    PARAMETER_ANY_NODE
};

/* Only a process that has the feature on gets hooks for its functions. */
enum feature {
    FOR_ALL,
    FOR_GUARD,
    FOR_ACCESSES,
    FOR_HANG,
    FOR_ERROR_PATHS,
    FOR_STRICT_CALLS,
    FEATURE_COUNT
};

enum { MAX_KNOWN_PARAMETERS = 11 };

/* A row also stands for the function's twin with per-thread streams. None has more than
 * MAX_ARGUMENTS words of parameters. */
struct driver_function {
    const char *name; /* a pattern of the shell; the first row that matches counts */
    uint8_t operation;
    uint8_t sync;
    uint8_t parameters[MAX_KNOWN_PARAMETERS]; /* the kinds of the first ones */
    uint8_t feature;
    int since; /* the version of CUDA that gave it these parameters, and a suffix such as _v2 */
};

/* Call it before anything is hooked. */
void intercept_also(enum feature feature);

/* Takes a name with or without _v2 and _ptsz, and the version that cuGetProcAddress was asked for,
 * or 0 to go by the name. NULL if it is not intercepted. */
const struct driver_function *find_driver_function(const char *symbol, int version);

/* For an intercepted function that is not the driver's, the start of its library's file name; else
 * NULL. */
const char *library_of_function(const char *symbol);

#endif
