/* What the files of the modern fake driver know of its streams.
 *
 * Slow work is numbered as it is queued, and finishes in that order. So all that a stream or an
 * event waits for is one number. */
#ifndef FAKE_STREAMS_H
#define FAKE_STREAMS_H

#include "support/fake_fault.h"

#include <stdatomic.h>

struct CUstream_st {
    CUstream handle;
    CUcontext context;
    int thread; /* whose own it is */
    bool is_blocking;
    atomic_bool has_had_work; /* other than writes */
    atomic_bool has_write;    /* that no query has seen through yet */
    atomic_bool ends_in_kernel;
    atomic_size_t awaited;
    CUgraph capture;
    CUgraphNode last_node;
    unsigned captured_nodes; /* a bit for each that its next one depends on */
};

/* fake_streams.c. A handle that a test has made up is a non-blocking stream. */
struct CUstream_st *fake_stream(CUstream handle);
size_t fake_awaited_by_context(CUcontext context);
size_t fake_awaited_by_next_work(const struct CUstream_st *stream);
bool fake_is_legacy_forbidden(const struct CUstream_st *stream); /* by a capture */
void fake_end_capture(CUgraph graph);

/* fake_captures.c. False if the work is not captured, and is to be queued. */
bool fake_capture(struct CUstream_st *stream, struct CUgraphNode_st node);

/* fake_progress.c */
void fake_queue_work(struct CUstream_st *stream, bool is_slow);
void fake_queue_write(struct CUstream_st *stream, CUdeviceptr address, cuuint32_t value);

/* fake_work.c */
CUresult fake_sticky_status(const char *function);
CUresult fake_wait_for_stream(CUstream stream, const char *function);

#endif
