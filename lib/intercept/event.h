/* What a call of the driver asks for, whichever function and version it is. */
#ifndef INTERCEPT_EVENT_H
#define INTERCEPT_EVENT_H

#include "cuda/types.h"
#include "intercept/functions.h"
#include "protocol/parameters.h"

/* A table's row, as one hook stands for it. */
struct hooked_function {
    uint64_t listeners; /* as the client chose them */
    struct driver_function is;
    bool is_per_thread; /* its stream 0 is the thread's own */
    char name[FUNCTION_NAME_SIZE];
    const struct nccl_function *nccl; /* for OP_NCCL */
};

struct launch_request {
    CUfunction kernel;
    struct shape shape;
    void **arguments;
    void **extra;
    const CUlaunchConfig *config; /* NULL unless it was given one */
};

/* The source or the destination of a copy or a memset. */
struct copy_end {
    enum { END_UNKNOWN, END_ANY, END_HOST, END_DEVICE, END_ARRAY } memory;
    uint64_t address; /* of the first byte */
    uint64_t extent;  /* from there to just past the last; UINT64_MAX if that overflows */
    uint64_t offset;  /* of the first byte from the pointer that was given */
};

/* What a function does not take is zero. */
struct event {
    enum operation operation;
    enum sync_kind sync;
    bool has_stream;
    CUstream stream; /* never 0: a default stream is named, also if the function takes none */
    union {
        struct launch_request launch; /* for OP_LAUNCH, in place of all below */
        struct {
            void *result;
            void *second_result;
            uint64_t pointer;
            uint64_t size; /* in bytes */
            uint64_t pitch;
            uint64_t width; /* in bytes */
            uint64_t height;
            uint64_t count;
            uint64_t value;
            unsigned flags;
            int device;
            CUcontext context; /* the last, if it takes two */
            CUfunction kernel;
            CUevent event; /* the last, if it takes two */
            CUmemoryPool pool;
            bool has_pool;
            CUgraphExec graph;
            CUgraph definition;
            CUgraphNode node;
            void *host_function;
            void *data;
            void *details;            /* for OP_OPEN_SHARED, the handle */
            int details_kind;         /* ARGUMENT_ROWS, or a PARAMETER_ from PARAMETER_DETAILS on */
            struct copy_end to, from; /* for a batch, see end_of_copy */
            const CUdeviceptr *destinations;
            const CUdeviceptr *sources;
            const size_t *sizes;
        };
    };
};

void decode_event(const struct hooked_function *function, const uintptr_t arguments[MAX_ARGUMENTS],
                  struct event *event);

static inline void *as_pointer(uintptr_t argument)
{
    return (void *)argument; // NOLINT(performance-no-int-to-ptr): arguments are kept as integers
}

static inline bool is_launch_operation(enum operation operation)
{
    return operation == OP_LAUNCH || operation == OP_LAUNCH_GRAPH ||
           operation == OP_LAUNCH_OBSOLETE;
}

static inline bool makes_context(enum operation operation)
{
    return operation == OP_CREATE_CONTEXT || operation == OP_RETAIN_CONTEXT ||
           operation == OP_CONVERT_CONTEXT;
}

static inline bool may_end_context(enum operation operation)
{
    return operation == OP_DESTROY_CONTEXT || operation == OP_RESET_CONTEXT ||
           operation == OP_RELEASE_CONTEXT;
}

/* Is it an operation that puts work on a stream? */
static inline bool is_stream_operation(enum operation operation)
{
    switch (operation) {
    case OP_LAUNCH:
    case OP_LAUNCH_GRAPH:
    case OP_COPY:
    case OP_FILL:
    case OP_AWAIT_EVENT:
    case OP_AWAIT_VALUE:
    case OP_SIGNAL:
    case OP_HOST_FUNCTION:
    case OP_CALLBACK:
    case OP_OTHER_WORK:
        return true;
    default:
        return false;
    }
}

/* May that work outlast the call? A blocking copy's does, unless the host is one of its ends. */
static inline bool leaves_work(const struct event *event)
{
    return is_stream_operation(event->operation) &&
           (event->sync != SYNC_STREAM ||
            (event->to.memory != END_HOST && event->from.memory != END_HOST));
}

/* Has the stream's earlier work finished, if the call succeeds? */
static inline bool drains_stream(const struct event *event)
{
    return event->operation == OP_WAIT_STREAM ||
           (event->sync == SYNC_STREAM && event->to.memory == END_HOST &&
            event->from.memory == END_DEVICE && event->to.extent > 0);
}

/* The parameters inside a CUgraphNodeParams, which older headers lack; NULL for another type. */
enum { NODE_PARAMETERS_SIZE = 256 };
static inline void *body_of_node(void *node, CUgraphNodeType type)
{
    enum { BODY_OFFSET = 16 };
    return node && *(const CUgraphNodeType *)node == type ? (char *)node + BODY_OFFSET : NULL;
}

/* The stream, event or graph that an OP_DESTROY_HANDLE is given. */
static inline uintptr_t handle_of(const struct event *event)
{
    if (event->has_stream)
        return (uintptr_t)event->stream;
    return event->event ? (uintptr_t)event->event : (uintptr_t)event->graph;
}

#endif
