#include "agent/host_watch/faults.h"

#include "agent/host_watch/accessor.h"
#include "agent/host_watch/early_reads.h"
#include "agent/host_watch/first_read.h"
#include "agent/host_watch/lock.h"
#include "agent/host_watch/machine.h"
#include "agent/host_watch/steps.h"
#include "agent/host_watch/table.h"
#include "agent/host_watch/touches.h"
#include "intercept/call.h"
#include "intercept/event.h"
#include "os/clock.h"

#include <sys/mman.h>

struct page_touch {
    struct watched_thread *self;
    ucontext_t *context;
    uint64_t address;
    bool is_write;
};

static _Atomic uint64_t touches_us;

enum fault_kind { FAULT_OF_PROGRAM, FAULT_TO_RETRY, FAULT_ON_WATCH };

/* A watch may have ended since the fault. So only a fault that comes again, with no change of
 * protection in between, says anything about the page as it is now. */
static enum fault_kind classify(struct page_touch *touch, enum access_kind access)
{
    SCOPED_WATCH_LOCK;
    const int protection = wanted_protection(touch->address);
    const bool is_current = touch->self->retried_at == count_protection_changes();
    touch->self->retried_at = count_protection_changes();
    touch->is_write = access == ACCESS_WRITE;
    if (protection == (PROT_READ | PROT_WRITE))
        return is_current ? FAULT_OF_PROGRAM : FAULT_TO_RETRY;
    if (protection == PROT_READ && access == ACCESS_UNKNOWN) {
        touch->is_write = true;
        return is_current ? FAULT_ON_WATCH : FAULT_TO_RETRY;
    }
    return FAULT_ON_WATCH;
}

/* False if no watch was on that page. */
static bool let_through_for_good(uint64_t address)
{
    SCOPED_WATCH_LOCK;
    const bool is_watched = wanted_protection(address) != (PROT_READ | PROT_WRITE);
    give_up_watches(span_of(address, 1));
    return is_watched;
}

static size_t find_touched(const struct page_touch *touch, const void *place,
                           struct host_watch found[])
{
    SCOPED_WATCH_LOCK;
    if (!touch->is_write && is_part_of_pass(touch->self, touch->address, place))
        return 0;
    return find_watches(span_of(touch->address, 1), touch->is_write, found, MAX_TOUCHED_WATCHES);
}

/* True if it is an early read that is to be followed. */
static bool judge_touch(const struct page_touch *touch, struct early_read *read)
{
    const uintptr_t instruction = interrupted_instruction(touch->context);
    const void *const place = as_pointer(instruction + 1);
    struct host_watch found[MAX_TOUCHED_WATCHES];
    const size_t count = find_touched(touch, place, found);
    for (const struct host_watch *each = found; each < found + count; each++) {
        const struct host_touch asked = {each->work, touch->address, touch->is_write, 0};
        if (!touch->is_write && may_be_stray_read(instruction, touch->address, each))
            continue;
        if (is_awaited_read(each->work)) {
            judge_awaited_touch(&asked, instruction);
            continue;
        }
        if (!judge_access(each, asked, place, touch->self, &read->old))
            continue;
        read->work = each->work;
        if (may_step(touch->self, touch->context, touch->address))
            return true;
        decide_at_once(each, touch->self, touch->address);
    }
    return false;
}

static void examine_touch(const struct page_touch *touch)
{
    if (hooked_thread.call || hooked_thread.is_listening ||
        is_drivers_instruction(interrupted_instruction(touch->context))) {
        let_through_for_good(touch->address);
        return;
    }
    assume_polling_of_lost_flags();
    struct early_read read = {0};
    const bool is_early = judge_touch(touch, &read);
    if (!step_over(touch->self, touch->context, touch->address, is_early ? &read : NULL))
        assume_polling(read.work);
    assume_polling_of_lost_flags();
}

/* The two signals and the step's end take a few times as long as this part. */
static void examine(void *touch)
{
    const double start = monotonic_ms();
    examine_touch(touch);
    touches_us += (uint64_t)(4000 * (monotonic_ms() - start));
}

double take_time_of_touches_ms(void)
{
    return (double)atomic_exchange(&touches_us, 0) / 1000;
}

bool take_fault(const siginfo_t *cause, ucontext_t *context)
{
    /* A sandbox may give the first code for a protected page. */
    if (cause->si_code != SEGV_MAPERR && cause->si_code != SEGV_ACCERR)
        return false;
    struct page_touch touch = {own_watched_thread(), context, (uintptr_t)cause->si_addr, false};
    if (!touch.self)
        return let_through_for_good(touch.address);
    const enum access_kind access = faulting_access(context);
    const enum fault_kind kind =
        access == ACCESS_FETCH ? FAULT_OF_PROGRAM : classify(&touch, access);
    if (kind == FAULT_OF_PROGRAM)
        cancel_step(touch.self, context);
    else if (kind == FAULT_ON_WATCH)
        call_on_spare_stack(touch.self, examine, &touch);
    return kind != FAULT_OF_PROGRAM;
}
