#include "timing/gate.h"

#include "os/clock.h"
#include "os/thread.h"

static void *watch(void *data)
{
    struct gate *const gate = data;
    while (!atomic_load(&gate->finished)) {
        sleep_ms(5);
        const uint32_t ticket = atomic_load(&gate->ticket);
        uint32_t shut = ticket - 1;
        /* Only a store to memory: the blocked thread may hold any of the driver's locks. */
        if (monotonic_ms() > atomic_load(&gate->deadline_ms) && atomic_load(gate->opened) == shut) {
            atomic_store(&gate->forced, true);
            atomic_compare_exchange_strong(gate->opened, &shut, ticket);
        }
    }
    return NULL;
}

bool gate_build(struct gate *gate, const struct place *place)
{
    const struct driver *const driver = place->context.driver;
    void *memory = NULL;
    gate->place = place;
    if (driver->host_allocate(&memory, sizeof *gate->opened, CU_MEMHOSTALLOC_DEVICEMAP) != 0)
        return false;
    gate->opened = memory;
    atomic_store(gate->opened, 0);
    gate->has_watchdog = driver->host_address(&gate->opened_on_gpu, memory, 0) == 0 &&
                         start_quiet_thread(&gate->watchdog, watch, gate) == 0;
    return gate->has_watchdog;
}

bool gate_shut(struct gate *gate, double patience_ms)
{
    atomic_store(&gate->deadline_ms, monotonic_ms() + patience_ms);
    const uint32_t ticket = atomic_fetch_add(&gate->ticket, 1) + 1;
    return gate->place->context.driver->stream_wait_value(gate->place->stream, gate->opened_on_gpu,
                                                          ticket, CU_STREAM_WAIT_VALUE_GEQ) == 0;
}

bool gate_open(struct gate *gate)
{
    atomic_store(gate->opened, atomic_load(&gate->ticket));
    return !atomic_load(&gate->forced);
}

void gate_remove(struct gate *gate)
{
    if (!gate->opened)
        return;
    gate_open(gate);
    atomic_store(&gate->finished, true);
    if (gate->has_watchdog)
        pthread_join(gate->watchdog, NULL);
    gate->place->context.driver->host_free((void *)gate->opened);
}
