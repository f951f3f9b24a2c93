/* A timer's laps: totals, and a ring of those that the GPU may not have finished. */
#ifndef TIMING_LAPS_H
#define TIMING_LAPS_H

#include "timing/mark.h"

#include <cucheck/timer.h>

enum { LAPS_BEFORE_COLLECTING = 64, MAX_UNFINISHED_LAPS = 4096 };

struct lap {
    struct mark start;
    struct mark stop;
    CUstream stream;
};

struct lap_ring {
    struct lap *laps;
    size_t capacity; /* a power of two */
    size_t oldest;
    size_t pending;
    cucheck_laps totals;
};

/* The lap to record next, or NULL with no memory. Never waits. */
struct lap *ring_next(struct lap_ring *ring);

/* Counts that lap as stopped. */
void ring_push(struct lap_ring *ring, CUstream stream);

/* Waits for the pending laps, and adds them to the totals. Returns the driver's status. */
CUresult ring_finish(struct lap_ring *ring);

void lap_release(struct lap *lap);
void ring_release(struct lap_ring *ring);

#endif
