#include "agent/registry/streams.h"

#include "agent/registry/contexts.h"
#include "cuda/context.h"
#include "os/lock.h"
#include "os/process.h"
#include "util/hash.h"

enum { PROBES = 16 };

DEFINE_LOCK(queues)

uint64_t key_of_stream(CUstream stream)
{
    if (!is_default_stream(stream))
        return (uintptr_t)stream;
    const uint64_t thread =
        stream == CU_STREAM_PER_THREAD ? (uint64_t)process_identity()->thread : 0;
    return thread << 16U | (uint64_t)current_context() << 1U | 1U;
}

static uint16_t place_for(uint64_t key, size_t probe)
{
    const uint16_t place = (uint16_t)(((hash_number(0, key) >> 32U) + probe) % MAX_QUEUES);
    return place ? place : 1;
}

static uint16_t find_queue(const struct record *record, uint64_t key)
{
    for (size_t i = 0; i < PROBES; i++)
        if (atomic_load_explicit(&record->queues[place_for(key, i)].key, memory_order_acquire) ==
            key)
            return place_for(key, i);
    return 0;
}

static uint64_t waited_tick(const struct record *record, const struct queue *queue)
{
    const uint64_t own = queue->done.waited;
    const uint64_t of_context = record->contexts[queue->context].done.waited;
    return own > of_context ? own : of_context;
}

static bool is_after_waits(const struct record *record, const struct queue *queue, uint64_t tick)
{
    return tick && tick >= waited_tick(record, queue);
}

/* A queue that only its marks show to be done comes last, since a kernel that has faulted passes
 * its mark too, and should stay a suspect. */
static uint16_t find_room(const struct record *record, uint64_t key)
{
    uint16_t idle = 0;
    uint16_t passed = 0;
    for (size_t i = 0; i < PROBES; i++) {
        const struct queue *const queue = &record->queues[place_for(key, i)];
        const bool is_busy = is_after_waits(record, queue, queue->queued);
        if (!is_busy && !queue->key)
            return place_for(key, i);
        if (!is_busy && !idle)
            idle = place_for(key, i);
        if (!passed && queue->marked && queue->marked == queue->reached)
            passed = place_for(key, i);
    }
    return idle ? idle : passed;
}

/* The launches that name it must go on counting as finished. */
static void start_queue(struct record *record, struct queue *queue, uint8_t context)
{
    queue->done.waited = queue->done.finished = next_tick(record);
    queue->context = context;
}

bool has_work_without_queue(const struct record *record)
{
    return is_after_waits(record, &record->queues[0], record->queues[0].queued);
}

/* While all its work is of one context, a wait for that context finishes it. */
static void share_first_queue(struct record *record, uint8_t context)
{
    struct queue *const queue = &record->queues[0];
    if (queue->context == context)
        return;
    if (has_work_without_queue(record))
        queue->context = 0;
    else
        start_queue(record, queue, context);
}

__attribute__((noinline)) static uint16_t add_queue(struct record *record, CUstream stream,
                                                    uint64_t key)
{
    const uint8_t context = find_context_of_stream(stream);
    lock_queues();
    uint16_t place = find_queue(record, key);
    if (!place && (place = find_room(record, key))) {
        start_queue(record, &record->queues[place], context);
        record->queues[place].key = key;
    } else if (!place) {
        share_first_queue(record, context);
    }
    unlock_queues();
    return place;
}

__attribute__((hot)) uint16_t queue_of(struct record *record, CUstream stream)
{
    const uint64_t key = key_of_stream(stream);
    const uint16_t place = find_queue(record, key);
    return place ? place : add_queue(record, stream, key);
}

__attribute__((hot)) uint64_t note_work(struct record *record, uint16_t queue, bool is_graph)
{
    const uint64_t tick = atomic_load_explicit(&record->clock, memory_order_relaxed);
    atomic_store_explicit(&record->queues[queue].queued, tick, memory_order_relaxed);
    if (is_graph)
        record->queues[queue].graph_queued = tick;
    return tick;
}

/* Its work may go on, but the handle may be given to another stream. */
void forget_queue(struct record *record, CUstream stream)
{
    record->queues[find_queue(record, (uintptr_t)stream)].key = 0;
}

/* A graph may use any number of streams. */
size_t count_busy_queues(const struct record *record, uint8_t context)
{
    size_t count = 0;
    for (size_t i = 0; i < MAX_QUEUES; i++) {
        const struct queue *const queue = &record->queues[i];
        if ((queue->context == context || i == 0) && is_after_waits(record, queue, queue->queued))
            count += i == 0 || is_after_waits(record, queue, queue->graph_queued) ? MAX_QUEUES : 1;
    }
    return count;
}

bool is_waited_for(const struct record *record, uint16_t queue, uint64_t tick)
{
    return tick < waited_tick(record, &record->queues[queue]);
}

uint64_t first_unwaited_tick(const struct record *record, uint16_t except)
{
    uint64_t first = UINT64_MAX;
    for (size_t i = 0; i < MAX_QUEUES; i++) {
        const struct queue *const queue = &record->queues[i];
        if (i != except && is_after_waits(record, queue, queue->queued) &&
            waited_tick(record, queue) < first)
            first = waited_tick(record, queue);
    }
    return first;
}

/* The driver does not promise to tell of a capture into a graphics command list. */
static bool has_begun_capture(const struct record *record, CUstream stream)
{
    for (size_t i = 0; !is_default_stream(stream) && i < MAX_CAPTURES; i++)
        if (record->captures[i].is_on && record->captures[i].stream == (uintptr_t)stream)
            return true;
    return false;
}

/* Other streams join a capture by waiting for its events, so the driver is asked. */
bool is_in_capture(const struct record *record, CUstream stream)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    driver_if_loaded()->stream_capturing(stream, &status);
    return status != CU_STREAM_CAPTURE_STATUS_NONE || has_begun_capture(record, stream);
}
