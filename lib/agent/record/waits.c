/* The host's threads that are waiting for the GPU. */
#include "agent/record/writing.h"

#include "os/clock.h"
#include "os/process.h"

#include <string.h>

enum { PROBES = 8 };

void (*wait_handler)(void) READ_BY_MOST_CALLS;

void recorder_note_all_waits(void (*on_wait)(void))
{
    wait_handler = on_wait;
}

static struct wait *wait_at(struct record *record, int thread, unsigned probe)
{
    return &record->waits[((unsigned)thread + probe) % MAX_WAITS];
}

/* A thread that polls keeps its place between calls, until it has not polled for a while. */
static struct wait *claim_wait(struct record *record, int thread, long long now)
{
    for (unsigned i = 0; i < PROBES; i++) {
        struct wait *const wait = wait_at(record, thread, i);
        int holder = wait->thread;
        if (holder == thread)
            return wait;
        if ((!holder || (!wait->began_ms && !is_polling(wait, now))) &&
            atomic_compare_exchange_strong(&wait->thread, &holder, thread)) {
            wait->polled_ms = 0;
            return wait;
        }
    }
    return NULL;
}

__attribute__((hot)) void note_wait_begin(struct record *record, const struct driver_call *call,
                                          bool is_for_gpu)
{
    const long long now = rough_monotonic_ms();
    struct wait *const wait = claim_wait(record, process_identity()->thread, now);
    if (!wait)
        return;
    if (call->event.sync != SYNC_PURE || !is_polling(wait, now))
        wait->polled_ms = 0;
    memcpy(wait->function, call->hooked->name, sizeof wait->function);
    wait->is_for_gpu = is_for_gpu;
    wait->may_load = call->event.sync == SYNC_LOADING;
    wait->mark = record->marks;
    wait->site = record->is_marking && !is_launch_operation(call->event.operation)
                     ? site_of_call(record, call)
                     : 0;
    atomic_store_explicit(&wait->began_ms, now, memory_order_release);
    if (wait_handler)
        wait_handler();
}

/* It has a place of its own, since NCCL's calls of the driver are noted meanwhile. */
__attribute__((hot)) struct wait *begin_wait_for_ranks(struct record *record,
                                                       const struct driver_call *call)
{
    if (!notes_all_waits())
        return NULL;
    const long long now = rough_monotonic_ms();
    struct wait *const wait = claim_wait(record, -process_identity()->thread, now);
    if (!wait)
        return NULL;
    memcpy(wait->function, call->hooked->name, sizeof wait->function);
    wait->is_for_gpu = true;
    wait->may_load = false;
    wait->mark = record->marks;
    wait->site = site_of_call(record, call);
    atomic_store_explicit(&wait->began_ms, now, memory_order_release);
    wait_handler();
    return wait;
}

void end_wait(struct wait *wait)
{
    atomic_store_explicit(&wait->began_ms, 0, memory_order_relaxed);
    atomic_store_explicit(&wait->thread, 0, memory_order_release);
}

static struct wait *own_wait(struct record *record)
{
    const int thread = process_identity()->thread;
    for (unsigned i = 0; i < PROBES; i++)
        if (wait_at(record, thread, i)->thread == thread)
            return wait_at(record, thread, i);
    return NULL;
}

void note_waiting_launch(struct record *record, uint32_t site, bool is_first)
{
    struct wait *const wait = own_wait(record);
    if (!wait)
        return;
    wait->site = site;
    wait->may_load = is_first && !wait->is_for_gpu;
}

__attribute__((hot)) void note_wait_end(struct record *record, const struct driver_call *call)
{
    struct wait *const wait = own_wait(record);
    if (!wait)
        return;
    const bool goes_on = call->status == CUDA_ERROR_NOT_READY;
    if (goes_on && !wait->polled_ms)
        wait->polling_since_ms = wait->began_ms;
    wait->polled_ms = goes_on ? wait->began_ms : 0;
    if (goes_on)
        atomic_store_explicit(&wait->began_ms, 0, memory_order_relaxed);
    else
        end_wait(wait);
}
