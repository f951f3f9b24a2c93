#include "agent/fault/sleepers.h"

#include "os/clock.h"
#include "os/lock.h"
#include "protocol/record.h"

#include <setjmp.h>

struct sleeper {
    struct hooked_thread *thread;
    uint8_t context;
    atomic_int status; /* with which it is to leave */
    pthread_cond_t *condition;
    struct sleeper *next;
    jmp_buf way_out; /* last, since only its start is written */
};

DEFINE_LOCK(sleepers)
static struct sleeper *sleepers;

static void forget_sleeper(struct sleeper *self)
{
    self->thread->sleeper = NULL;
}

__attribute__((hot)) CUresult call_wakeably(const struct driver_call *call, uint8_t context)
{
    __attribute__((cleanup(forget_sleeper))) struct sleeper self;
    self.context = context;
    atomic_init(&self.status, 0);
    self.thread = call->thread;
    self.thread->sleeper = &self;
    // NOLINTBEGIN(clang-analyzer-core.StackAddressEscape): it does not see the cleanup function
    if (setjmp(self.way_out) != 0) // NOLINT(cert-err52-cpp)
        return (CUresult)self.status;
    return call_driver(call);
    // NOLINTEND(clang-analyzer-core.StackAddressEscape)
}

/* A cleanup function, since the thread may be cancelled. */
static void leave_list(struct sleeper *const *self)
{
    lock_sleepers();
    struct sleeper **link = &sleepers;
    while (*link != *self)
        link = &(*link)->next;
    *link = (*self)->next;
    unlock_sleepers();
}

static int sleep_listed(struct sleeper *given, pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    __attribute__((cleanup(leave_list))) struct sleeper *const self = given;
    lock_sleepers();
    self->condition = condition;
    self->next = sleepers;
    sleepers = self;
    unlock_sleepers();
    return pthread_cond_wait(condition, mutex);
}

int sleep_in_driver(pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    struct sleeper *const self = hooked_thread.sleeper;
    if (!self)
        return pthread_cond_wait(condition, mutex);
    const int error = sleep_listed(self, condition, mutex);
    /* The driver would only go back to sleep. */
    if (self->status) {
        pthread_mutex_unlock(mutex);
        longjmp(self->way_out, 1); // NOLINT(cert-err52-cpp)
    }
    return error;
}

/* One that is listed may not be asleep yet, so they are woken until none is left. */
void wake_sleepers(CUresult (*fault_of)(uint8_t context))
{
    const double deadline = monotonic_ms() + 1000;
    CUresult faults[MAX_RECORDED_CONTEXTS];
    for (size_t i = 0; i < MAX_RECORDED_CONTEXTS; i++)
        faults[i] = fault_of((uint8_t)i);
    for (bool has_any = true; has_any && monotonic_ms() < deadline; sleep_ms(0.1)) {
        has_any = false;
        lock_sleepers();
        for (struct sleeper *each = sleepers; each; each = each->next) {
            each->status = (int)faults[each->context];
            has_any |= each->status != 0;
            pthread_cond_broadcast(each->condition);
        }
        unlock_sleepers();
    }
}
