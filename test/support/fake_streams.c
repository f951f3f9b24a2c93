/* The modern fake driver's streams, and the order between them. */
#include "support/fake_streams.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter,readability-inconsistent-declaration-parameter-name)

enum { MAX_STREAMS = 4096 };

static struct CUstream_st streams[MAX_STREAMS];
static atomic_size_t count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* With no handle, its address becomes that. */
static struct CUstream_st *add_stream(CUstream handle, int thread, bool is_blocking)
{
    pthread_mutex_lock(&lock);
    if (count == MAX_STREAMS)
        abort();
    struct CUstream_st *const stream = &streams[count];
    stream->handle = handle ? handle : stream;
    stream->context = fake_current_context();
    stream->thread = thread;
    stream->is_blocking = is_blocking;
    stream->has_had_work = handle != NULL;
    count++;
    pthread_mutex_unlock(&lock);
    return stream;
}

struct CUstream_st *fake_stream(CUstream handle)
{
    if ((uintptr_t)handle - (uintptr_t)streams < sizeof streams)
        return handle;
    handle = handle ? handle : CU_STREAM_LEGACY;
    const bool is_default = handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD;
    const int thread = handle == CU_STREAM_PER_THREAD ? gettid() : 0;
    for (struct CUstream_st *each = streams; each < streams + count; each++)
        if (each->handle == handle && each->thread == thread &&
            (!is_default || each->context == fake_current_context()))
            return each;
    return add_stream(handle, thread, is_default);
}

static bool take_turns(const struct CUstream_st *left, const struct CUstream_st *right)
{
    return left->context == right->context && left->is_blocking && right->is_blocking &&
           (left->handle == CU_STREAM_LEGACY || right->handle == CU_STREAM_LEGACY);
}

size_t fake_awaited_by_next_work(const struct CUstream_st *stream)
{
    size_t awaited = stream->awaited;
    for (size_t i = 0; stream->is_blocking && i < count; i++)
        if (streams[i].awaited > awaited && take_turns(stream, &streams[i]))
            awaited = streams[i].awaited;
    return awaited;
}

size_t fake_awaited_by_context(CUcontext context)
{
    size_t awaited = 0;
    for (size_t i = 0; i < count; i++)
        if (streams[i].context == context && streams[i].awaited > awaited)
            awaited = streams[i].awaited;
    return awaited;
}

bool fake_is_legacy_forbidden(const struct CUstream_st *stream)
{
    for (size_t i = 0; stream->handle == CU_STREAM_LEGACY && i < count; i++)
        if (streams[i].capture && take_turns(stream, &streams[i]))
            return true;
    return false;
}

void fake_end_capture(CUgraph graph)
{
    for (size_t i = 0; i < count; i++) {
        if (streams[i].capture == graph) {
            streams[i].capture = NULL;
            streams[i].captured_nodes = 0;
        }
    }
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
    *stream = add_stream(NULL, 0, !(flags & CU_STREAM_NON_BLOCKING));
    return fake_sticky_status(__func__);
}

CUresult cuStreamCreateWithPriority(CUstream *stream, unsigned flags, int priority)
{
    return cuStreamCreate(stream, flags);
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext *context)
{
    *context = fake_stream(stream)->context;
    return CUDA_SUCCESS;
}

void fake_record_event(CUevent event, CUstream handle)
{
    const struct CUstream_st *const stream = fake_stream(handle);
    event->capture = stream->capture;
    event->captured_nodes = stream->captured_nodes;
    event->awaited = stream->capture ? 0 : fake_awaited_by_next_work(stream);
}

/* It covers non-blocking streams too. */
CUresult cuCtxRecordEvent(CUcontext context, CUevent event)
{
    *event = (struct CUevent_st){.waits_at_record = fake.gpu_is_behind ? fake.waits : -1,
                                 .awaited = fake_awaited_by_context(context)};
    return fake_sticky_status(__func__);
}

CUresult cuEventRecord(CUevent event, CUstream stream)
{
    return cuEventRecordWithFlags(event, stream, 0);
}

/* That is how a stream joins a capture. */
CUresult cuStreamWaitEvent(CUstream handle, CUevent event, unsigned flags)
{
    struct CUstream_st *const stream = fake_stream(handle);
    stream->captured_nodes |= event->captured_nodes;
    if (event->capture)
        stream->capture = event->capture;
    else if (event->awaited > stream->awaited)
        stream->awaited = event->awaited;
    return fake_sticky_status(__func__);
}

// NOLINTEND(misc-unused-parameters,readability-non-const-parameter,readability-inconsistent-declaration-parameter-name)
