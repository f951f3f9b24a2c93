#include "timing/laps.h"

#include <stdlib.h>

static struct lap *lap_at(const struct lap_ring *ring, size_t age)
{
    return &ring->laps[(ring->oldest + age) & (ring->capacity - 1)];
}

static void add_to_totals(cucheck_laps *totals, double ms)
{
    if (totals->count == 0 || ms < totals->min_ms)
        totals->min_ms = ms;
    if (ms > totals->max_ms)
        totals->max_ms = ms;
    totals->total_ms += ms;
    totals->count++;
}

/* Adds the oldest `count` laps to the totals, up to the first that is unfinished. `finished` is a
 * lap that is known to be, or NULL: earlier laps of its stream then need no query. */
static CUresult collect(struct lap_ring *ring, size_t count, bool wait, const struct lap *finished)
{
    for (; count; count--, ring->pending--, ring->oldest++) {
        const struct lap *const lap = lap_at(ring, 0);
        const bool known = finished && lap->stream == finished->stream &&
                           lap->stop.context.id == finished->stop.context.id;
        double ms = 0;
        CUresult status = known ? 0 : context_status(&lap->stop.context);
        if (status == 0)
            status = known ? marks_difference(&lap->start, &lap->stop, &ms)
                           : marks_elapsed(&lap->start, &lap->stop, wait, &ms);
        if (status == 0)
            add_to_totals(&ring->totals, ms);
        else if (status == CUDA_ERROR_CONTEXT_IS_DESTROYED)
            ring->totals.missed++;
        else
            return status;
    }
    return 0;
}

CUresult ring_finish(struct lap_ring *ring)
{
    return collect(ring, ring->pending, true, NULL);
}

/* A query between records costs as much as a lap, so one query answers for half the ring.
 * A failure of the context shows in the caller's next step. */
static void collect_older_half(struct lap_ring *ring)
{
    const size_t half = ring->pending / 2;
    const struct lap *const last = lap_at(ring, half - 1);
    const bool alive = context_status(&last->stop.context) == 0;
    const bool finished = alive && mark_reached(&last->stop, false) == 0;
    if (finished || !alive || ring->capacity == MAX_UNFINISHED_LAPS)
        collect(ring, half, false, finished ? last : NULL);
}

static void grow(struct lap_ring *ring)
{
    const size_t capacity = ring->capacity ? 2 * ring->capacity : 1;
    struct lap *const laps =
        capacity <= MAX_UNFINISHED_LAPS ? calloc(capacity, sizeof *laps) : NULL;
    if (!laps)
        return;
    for (size_t age = 0; age < ring->capacity; age++)
        laps[age] = *lap_at(ring, age);
    free(ring->laps);
    *ring = (struct lap_ring){laps, capacity, 0, ring->pending, ring->totals};
}

struct lap *ring_next(struct lap_ring *ring)
{
    if (ring->pending == ring->capacity && ring->capacity >= LAPS_BEFORE_COLLECTING)
        collect_older_half(ring);
    if (ring->pending == ring->capacity)
        grow(ring);
    if (ring->capacity == 0)
        return NULL;
    if (ring->pending == ring->capacity) {
        ring->pending--;
        ring->totals.missed++;
    }
    return lap_at(ring, ring->pending);
}

void ring_push(struct lap_ring *ring, CUstream stream)
{
    lap_at(ring, ring->pending++)->stream = stream;
}

void lap_release(struct lap *lap)
{
    mark_release(&lap->start);
    mark_release(&lap->stop);
}

void ring_release(struct lap_ring *ring)
{
    for (size_t i = 0; i < ring->capacity; i++)
        lap_release(&ring->laps[i]);
    free(ring->laps);
}
