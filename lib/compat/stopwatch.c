#include "os/clock.h"
#include "os/lock.h"

#include <cucheck/compat/cucheck_compat.h>

struct watch {
    bool exists;
    bool running;
    unsigned stops;
    unsigned next_free;
    double started_ms;
    double total_ms;
};

/* A handle is an index plus one. */
DEFINE_LOCK(watches)
static struct watch *watches;
static unsigned count, capacity, first_free;

static unsigned take_handle(void)
{
    const unsigned reused = first_free;
    if (reused) {
        first_free = watches[reused - 1].next_free;
        return reused;
    }
    if (count == capacity) {
        struct watch *const grown = reallocarray(watches, 2 * (size_t)capacity + 8, sizeof *grown);
        if (!grown)
            return 0;
        watches = grown;
        capacity = 2 * capacity + 8;
    }
    return ++count;
}

unsigned cucheck_compat_new_watch_(void)
{
    lock_watches();
    const unsigned handle = take_handle();
    if (handle)
        watches[handle - 1] = (struct watch){.exists = true};
    unlock_watches();
    return handle;
}

static double act(unsigned handle, int action, double now)
{
    struct watch *const watch = &watches[handle - 1];
    const double running_ms = watch->running ? now - watch->started_ms : 0;
    switch (action) {
    case CUCHECK_WATCH_DELETE_:
        *watch = (struct watch){.next_free = first_free};
        first_free = handle;
        return 0;
    case CUCHECK_WATCH_START_:
        watch->running = true;
        watch->started_ms = now;
        return 0;
    case CUCHECK_WATCH_STOP_:
        watch->total_ms += running_ms;
        watch->stops += watch->running;
        watch->running = false;
        return 0;
    case CUCHECK_WATCH_RESET_:
        *watch = (struct watch){.exists = true, .running = watch->running, .started_ms = now};
        return 0;
    case CUCHECK_WATCH_TOTAL_:
        return watch->total_ms + running_ms;
    case CUCHECK_WATCH_AVERAGE_:
        return watch->stops ? watch->total_ms / watch->stops : 0;
    default:
        return -1;
    }
}

float cucheck_compat_watch_(unsigned handle, int action)
{
    lock_watches();
    const bool valid = handle - 1 < count && watches[handle - 1].exists;
    const double result = valid ? act(handle, action, monotonic_ms()) : -1;
    unlock_watches();
    return (float)result;
}
