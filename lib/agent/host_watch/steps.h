/* Letting one instruction through to a watched page, which is then protected again. */
#ifndef AGENT_HOST_WATCH_STEPS_H
#define AGENT_HOST_WATCH_STEPS_H

#include "agent/host_watch/host_watch.h"
#include "agent/host_watch/threads.h"

#include <signal.h>
#include <ucontext.h>

/* Finds out whether stepping works here. `take_trap` must be installed. */
void prepare_steps(void);

bool may_step(const struct watched_thread *self, const ucontext_t *context, uint64_t address);

struct early_read {
    uint64_t work;
    struct old_bytes old;
};

/* Where it cannot step, it gives the page up. The instruction sees the old bytes of `read`, unless
 * that is NULL; false if that could not be arranged. */
bool step_over(struct watched_thread *self, ucontext_t *context, uint64_t address,
               const struct early_read *read);

/* For an instruction that turns out to have a fault of its own. */
void cancel_step(struct watched_thread *self, ucontext_t *context);

bool take_trap(const siginfo_t *cause, ucontext_t *context);

#endif
