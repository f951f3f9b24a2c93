/* GPU timers. Streams and failures are as in event.h. One thread at a time may use a timer. */
#ifndef CUCHECK_TIMER_H
#define CUCHECK_TIMER_H

#include "event.h"

CUCHECK_BEGIN_C_

typedef struct cucheck_timer cucheck_timer;

/* Declares `cucheck_timer *const name`, destroyed on every way out of the scope but longjmp. */
#define CUCHECK_SCOPED_TIMER(name, label)                                                  \
    __attribute__((__cleanup__(CUCHECK_OWN_(release_timer_)))) cucheck_timer *const name = \
        cucheck_timer_create(label)

/* With a label, which is copied, each lap is also an NVTX range; NULL gives none. Makes no CUDA
 * call. Returns NULL, with a report, if there is no memory. */
#define cucheck_timer_create(label) \
    cucheck_timer_create_(CUCHECK_HERE_("cucheck_timer_create(" #label ")"), label)

/* Accepts NULL, a running timer, and one whose context is gone. Does not wait. */
CUCHECK_API void cucheck_timer_destroy(cucheck_timer *timer);

/* Each start and stop is a lap, and neither waits. Starts CUDA if this is the program's first use
 * of it. Under stream capture the lap becomes part of the graph: keep the timer for as long as
 * the graph, and read it after the graph has run. */
#define cucheck_timer_start(timer, stream)                                                     \
    cucheck_timer_start_(CUCHECK_HERE_("cucheck_timer_start(" #timer ", " #stream ")"), timer, \
                         stream)
#define cucheck_timer_stop(timer) \
    cucheck_timer_stop_(CUCHECK_HERE_("cucheck_timer_stop(" #timer ")"), timer)

/* Both store the latest lap's milliseconds in the double at `ms`. If the lap is still running on
 * the GPU, the first waits, and the second returns CUCHECK_PENDING and reports nothing. */
#define cucheck_timer_read(timer, ms) \
    cucheck_timer_read_(CUCHECK_HERE_("cucheck_timer_read(" #timer ", " #ms ")"), timer, ms)
#define cucheck_timer_poll(timer, ms) \
    cucheck_timer_poll_(CUCHECK_HERE_("cucheck_timer_poll(" #timer ", " #ms ")"), timer, ms)

/* Later versions may append members; the macro passes the size. */
typedef struct cucheck_laps {
    unsigned long long count;
    unsigned long long missed; /* left out: stopped while 4096 earlier laps were unfinished */
    double total_ms;
    double min_ms;
    double max_ms;
} cucheck_laps;

/* Waits for the laps stopped so far, and stores their totals. Laps in graphs are left out. */
#define cucheck_timer_laps(timer, laps)                                                          \
    cucheck_timer_laps_(CUCHECK_HERE_("cucheck_timer_laps(" #timer ", " #laps ")"), timer, laps, \
                        sizeof(cucheck_laps))

CUCHECK_API cucheck_timer *cucheck_timer_create_(const cucheck_site *site, const char *label);
CUCHECK_API cucheck_status cucheck_timer_start_(const cucheck_site *site, cucheck_timer *timer,
                                                struct CUstream_st *stream);
CUCHECK_API cucheck_status cucheck_timer_stop_(const cucheck_site *site, cucheck_timer *timer);
CUCHECK_API cucheck_status cucheck_timer_read_(const cucheck_site *site, cucheck_timer *timer,
                                               double *ms);
CUCHECK_API cucheck_status cucheck_timer_poll_(const cucheck_site *site, cucheck_timer *timer,
                                               double *ms);
CUCHECK_API cucheck_status cucheck_timer_laps_(const cucheck_site *site, cucheck_timer *timer,
                                               cucheck_laps *laps, size_t size);

static __inline__ void cucheck_release_timer_(cucheck_timer *const *cucheck_scoped)
{
    cucheck_timer_destroy(*cucheck_scoped);
}

CUCHECK_END_C_

#endif
