#include "agent/fault/dump_pause.h"

#include "intercept/call.h"
#include "os/turn.h"

enum { FATAL_EXCEPTIONS = 1 };

atomic_bool dumps_are_paused READ_BY_MOST_CALLS;

/* The driver's own requests, one for each context that it has made. */
static struct turn turn;
static struct request {
    struct control control;
    int descriptor;
    uint32_t mask;
} requests[MAX_RECORDED_CONTEXTS];
static atomic_size_t request_count;

static atomic_int ungated_calls;
static _Atomic uint64_t latest_ungated_tick;
static _Atomic uint64_t ungated_ticks[MAX_QUEUES];

static bool repeat(struct request request, bool is_paused)
{
    if (is_paused)
        request.mask &= ~(uint32_t)FATAL_EXCEPTIONS;
    request.control.parameters = &request.mask;
    return ioctl(request.descriptor, CONTROL_REQUEST, &request.control) == 0 &&
           request.control.status == 0;
}

/* One that is refused has gone with its context. */
static void repeat_all(bool is_paused)
{
    size_t kept = 0;
    for (size_t i = 0; i < request_count; i++)
        if (repeat(requests[i], is_paused))
            requests[kept++] = requests[i];
    request_count = kept;
}

static void forget_request(const struct control *control)
{
    for (size_t i = request_count; i-- > 0;)
        if (requests[i].control.client == control->client &&
            requests[i].control.object == control->object)
            requests[i] = requests[--request_count];
}

void note_control(int descriptor, const struct control *control)
{
    if (control->command != CONTROL_SET_EXCEPTION_MASK || control->size != sizeof(uint32_t) ||
        control->status != 0 || !turn_take(&turn))
        return;
    const struct request request = {*control, descriptor, *(const uint32_t *)control->parameters};
    forget_request(control);
    if (request_count == MAX_RECORDED_CONTEXTS)
        repeat_all(dumps_are_paused);
    if (request.mask & FATAL_EXCEPTIONS && request_count < MAX_RECORDED_CONTEXTS) {
        requests[request_count++] = request;
        if (dumps_are_paused)
            repeat(request, true);
    }
    turn_end(&turn);
}

static bool pause_dumps(void)
{
    if (request_count == 0 || !turn_take(&turn))
        return false;
    if (!dumps_are_paused)
        repeat_all(true);
    const bool is_paused = request_count > 0;
    dumps_are_paused = is_paused;
    turn_end(&turn);
    return is_paused;
}

__attribute__((hot)) bool begin_ungated_work(void)
{
    ungated_calls++;
    if (dumps_are_paused || pause_dumps())
        return true;
    ungated_calls--;
    return false;
}

__attribute__((hot)) void end_ungated_work(uint16_t queue, uint64_t tick)
{
    if (tick > atomic_load_explicit(&ungated_ticks[queue], memory_order_relaxed)) {
        atomic_store_explicit(&ungated_ticks[queue], tick, memory_order_relaxed);
        atomic_store_explicit(&latest_ungated_tick, tick, memory_order_relaxed);
    }
    ungated_calls--;
}

/* Only a wait finishes work, and each wait advances the clock. */
__attribute__((hot)) bool may_resume_dumps(const struct record *record)
{
    return atomic_load_explicit(&latest_ungated_tick, memory_order_relaxed) <
           atomic_load_explicit(&record->clock, memory_order_relaxed);
}

static bool has_ungated_work(const struct record *record)
{
    if (ungated_calls > 0)
        return true;
    for (size_t i = 0; i < MAX_QUEUES; i++) {
        const uint64_t tick = ungated_ticks[i];
        const struct queue *const queue = &record->queues[i];
        if (tick && tick >= queue->done.finished &&
            tick >= record->contexts[queue->context].done.finished)
            return true;
    }
    return false;
}

void resume_dumps(const struct record *record)
{
    if (!turn_take(&turn))
        return;
    /* Cleared first, so that work which this misses must wait for its turn, and pause anew. */
    if (atomic_exchange(&dumps_are_paused, false)) {
        if (has_ungated_work(record))
            dumps_are_paused = true;
        else
            repeat_all(false);
    }
    turn_end(&turn);
}
