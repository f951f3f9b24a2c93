/* GPU events. Streams are cudaStream_t or CUstream, of any device or context; NULL is the calling
 * file's default stream. The macros report failures and misuse at the caller's line, and return a
 * cucheck_status. Several threads may wait on an event, but not while another records it. */
#ifndef CUCHECK_EVENT_H
#define CUCHECK_EVENT_H

#include "site.h"
#include "status.h"

CUCHECK_BEGIN_C_

struct CUstream_st;
typedef struct cucheck_event cucheck_event;

/* Declares `cucheck_event *const name`, destroyed on every way out of the scope but longjmp. */
#define CUCHECK_SCOPED_EVENT(name)                                                         \
    __attribute__((__cleanup__(CUCHECK_OWN_(release_event_)))) cucheck_event *const name = \
        cucheck_event_create()

/* Makes no CUDA call. Returns NULL, with a report, if there is no memory. */
#define cucheck_event_create() cucheck_event_create_(CUCHECK_HERE_("cucheck_event_create()"))

/* Accepts NULL, and an event whose context is gone. Does not wait. */
CUCHECK_API void cucheck_event_destroy(cucheck_event *event);

/* Starts CUDA if this is the program's first use of it. */
#define cucheck_event_record(event, stream)                                                      \
    cucheck_event_record_(CUCHECK_HERE_("cucheck_event_record(" #event ", " #stream ")"), event, \
                          stream)

/* CUCHECK_OK or CUCHECK_PENDING. */
#define cucheck_event_query(event) \
    cucheck_event_query_(CUCHECK_HERE_("cucheck_event_query(" #event ")"), event)

/* Blocks the calling thread until the event has happened. */
#define cucheck_event_wait(event) \
    cucheck_event_wait_(CUCHECK_HERE_("cucheck_event_wait(" #event ")"), event)

/* Makes later work in `stream` wait for the event; the caller does not. */
#define cucheck_stream_wait(stream, event)                                                      \
    cucheck_stream_wait_(CUCHECK_HERE_("cucheck_stream_wait(" #stream ", " #event ")"), stream, \
                         event)

/* Waits for both events, and stores the milliseconds between them in the double at `ms`. */
#define cucheck_event_elapsed(start, end, ms)                                                     \
    cucheck_event_elapsed_(CUCHECK_HERE_("cucheck_event_elapsed(" #start ", " #end ", " #ms ")"), \
                           start, end, ms)

CUCHECK_API cucheck_event *cucheck_event_create_(const cucheck_site *site);
CUCHECK_API cucheck_status cucheck_event_record_(const cucheck_site *site, cucheck_event *event,
                                                 struct CUstream_st *stream);
CUCHECK_API cucheck_status cucheck_event_query_(const cucheck_site *site,
                                                const cucheck_event *event);
CUCHECK_API cucheck_status cucheck_event_wait_(const cucheck_site *site,
                                               const cucheck_event *event);
CUCHECK_API cucheck_status cucheck_stream_wait_(const cucheck_site *site,
                                                struct CUstream_st *stream,
                                                const cucheck_event *event);
CUCHECK_API cucheck_status cucheck_event_elapsed_(const cucheck_site *site,
                                                  const cucheck_event *start,
                                                  const cucheck_event *end, double *ms);

static __inline__ void cucheck_release_event_(cucheck_event *const *cucheck_scoped)
{
    cucheck_event_destroy(*cucheck_scoped);
}

CUCHECK_END_C_

#endif
