#include "agent/host_watch/host_watch.h"

#include "agent/host_watch/accessor.h"
#include "agent/host_watch/buffer_calls.h"
#include "agent/host_watch/faults.h"
#include "agent/host_watch/lock.h"
#include "agent/host_watch/signals.h"
#include "agent/host_watch/steps.h"
#include "agent/host_watch/table.h"
#include "agent/host_watch/touches.h"
#include "intercept/intercept.h"
#include "intercept/lookup.h"

#include <pthread.h>

static bool is_prepared;

static void leave_watches_to_parent(void)
{
    SCOPED_WATCH_LOCK;
    end_all_watches();
    forget_kept_touches();
    forget_other_threads();
}

void prepare_host_watch(const struct host_watch_client *client)
{
    if (!prepare_watched_threads())
        return;
    prepare_lookups();
    prepare_touches(client);
    prepare_accessors();
    prepare_buffer_calls();
    prepare_signals(take_fault, take_trap);
    prepare_steps();
    pthread_atfork(NULL, NULL, leave_watches_to_parent);
    intercept_libc(choose_signal_import, choose_buffer_import);
    is_prepared = true;
}

bool watch_host_memory(const struct host_watch *watch)
{
    const struct host_watch copy = *watch;
    if (!is_prepared || !claim_signals())
        return false;
    SCOPED_WATCH_LOCK;
    return add_watch(&copy);
}

static size_t list_works_locked(uint64_t works[MAX_PIECES])
{
    SCOPED_WATCH_LOCK;
    return list_works(works);
}

void end_host_watches(bool (*is_over)(uint64_t work))
{
    if (!may_be_watched(span_of(0, UINT64_MAX)))
        return;
    uint64_t works[MAX_PIECES];
    const size_t count = list_works_locked(works);
    for (size_t i = 0; i < count; i++) {
        if (is_over(works[i])) {
            SCOPED_WATCH_LOCK;
            end_work(works[i]);
        }
    }
}

void end_host_watches_in(uint64_t start, uint64_t size)
{
    const struct span bytes = span_of(start, size);
    if (!may_be_watched(bytes))
        return;
    confirm_touches_in(bytes);
    SCOPED_WATCH_LOCK;
    end_watches_of_bytes(bytes);
}

void settle_host_touches(void)
{
    assume_polling_of_lost_flags();
    report_kept_touches();
}
