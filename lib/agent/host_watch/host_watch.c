#include "agent/host_watch/host_watch.h"

#include "agent/host_watch/aborts.h"
#include "agent/host_watch/accessor.h"
#include "agent/host_watch/buffer_calls.h"
#include "agent/host_watch/early_reads.h"
#include "agent/host_watch/faults.h"
#include "agent/host_watch/first_read.h"
#include "agent/host_watch/frees.h"
#include "agent/host_watch/lock.h"
#include "agent/host_watch/signals.h"
#include "agent/host_watch/steps.h"
#include "agent/host_watch/table.h"
#include "agent/host_watch/touches.h"
#include "intercept/event.h"
#include "intercept/intercept.h"
#include "intercept/lookup.h"

#include <pthread.h>
#include <string.h>

static void leave_watches_to_parent(void)
{
    SCOPED_WATCH_LOCK;
    end_all_watches();
    forget_early_reads();
    forget_other_threads();
}

static void *choose_programs_import(const char *symbol, void *bound)
{
    void *hook = choose_buffer_import(symbol, bound);
    hook = hook ? hook : choose_free_import(symbol, bound);
    return hook ? hook : choose_abort_import(symbol, bound);
}

void prepare_host_watch(const struct host_watch_client *client)
{
    if (!prepare_watched_threads())
        return;
    prepare_lookups();
    prepare_touches(client);
    prepare_accessors();
    prepare_buffer_calls();
    prepare_aborts();
    prepare_frees();
    prepare_signals(take_fault, take_trap);
    prepare_steps();
    pthread_atfork(NULL, NULL, leave_watches_to_parent);
    intercept_libc(choose_signal_import, choose_programs_import);
}

bool watch_host_memory(const struct host_watch *watch)
{
    const struct host_watch copy = *watch;
    if (!claim_signals())
        return false;
    SCOPED_WATCH_LOCK;
    return add_watch(&copy);
}

void copy_past_watches(void *copy, uint64_t start, size_t size)
{
    if (!may_be_watched(span_of(start, size))) {
        memcpy(copy, as_pointer(start), size);
        return;
    }
    SCOPED_WATCH_LOCK;
    copy_from_open_pages(copy, span_of(start, size));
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
    for (size_t i = 0; i < count; i++)
        if (!is_awaited_read(works[i]) && is_over(works[i]))
            close_work(works[i]);
}

void settle_host_touches(void)
{
    report_early_reads(span_of(0, UINT64_MAX));
}

void settle_host_touches_in(uint64_t start, uint64_t size)
{
    report_early_reads(span_of(start, size));
}
