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

int ring_collect(struct lap_ring *ring, bool wait)
{
    for (; ring->pending; ring->pending--, ring->oldest++) {
        const struct lap *const lap = lap_at(ring, 0);
        double ms = 0;
        int status = context_status(&lap->stop.context);
        if (status == 0)
            status = marks_elapsed(&lap->start, &lap->stop, wait, &ms);
        if (status == 0)
            add_to_totals(&ring->totals, ms);
        else if (status == CU_CONTEXT_DESTROYED)
            ring->totals.missed++;
        else
            return status;
    }
    return 0;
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
    /* Collecting only when full spreads the cost of finding an unfinished lap over many. A failure
     * of the context shows in the caller's next step. */
    if (ring->pending == ring->capacity) {
        ring_collect(ring, false);
        if (2 * ring->pending >= ring->capacity)
            grow(ring);
    }
    if (ring->capacity == 0)
        return NULL;
    if (ring->pending == ring->capacity) {
        ring->pending--;
        ring->totals.missed++;
    }
    return lap_at(ring, ring->pending);
}

void ring_push(struct lap_ring *ring)
{
    ring->pending++;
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
