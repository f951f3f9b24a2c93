#include "agent/host_watch/steps.h"

#include "agent/host_watch/lock.h"
#include "agent/host_watch/machine.h"
#include "agent/host_watch/old_bytes.h"
#include "agent/host_watch/signals.h"
#include "agent/host_watch/table.h"
#include "agent/host_watch/touches.h"
#include "os/cancel.h"
#include "os/process.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static atomic_bool is_trying, can_step;

/* A debugger would keep the trap for itself. */
static bool is_traced(void)
{
    SCOPED_NO_CANCEL;
    static const char label[] = "TracerPid:";
    char text[1024];
    read_file_start("/proc/self/status", text, sizeof text);
    const char *const line = strstr(text, label);
    return line && strtol(line + strlen(label), NULL, 10) != 0;
}

/* Valgrind, for one, ignores the flag. */
void prepare_steps(void)
{
    is_trying = true;
    if (!is_traced())
        try_trap_flag();
    is_trying = false;
}

/* False if a flag's reader may have seen its new bytes. */
static bool close_step(struct watched_thread *self)
{
    struct step *const step = &self->step;
    SCOPED_WATCH_LOCK;
    const bool is_as_planned = !step->reads_flag || stop_showing_old_bytes(self);
    while (step->page_count > 0)
        close_page(step->pages[--step->page_count]);
    step->reads_flag = false;
    return is_as_planned;
}

static bool is_first_step_on(uint64_t address)
{
    SCOPED_WATCH_LOCK;
    return !was_page_opened(address);
}

static bool may_step(const struct step *step, const ucontext_t *context, uint64_t address)
{
    const bool is_program_stepping = step->page_count == 0 && has_trap_flag(context);
    /* An atomic may be a mutex's, and the kernel could not wait on that in a protected page. */
    return can_step && step->page_count < MAX_STEP_PAGES && !is_program_stepping &&
           !(interrupted_mask(context) & SIGNAL_BIT(SIGTRAP)) && !is_atomic_instruction(context) &&
           !(is_first_step_on(address) && is_traced());
}

/* Other work on those bytes might read the old ones, or write them anew unnoticed. */
static bool is_only_watch(const struct host_watch *flag)
{
    struct host_watch found[2];
    return find_watches(span_of(flag->start, flag->size), true, found, 2) == 1 &&
           found[0].work == flag->work;
}

bool step_over(struct watched_thread *self, ucontext_t *context, uint64_t address,
               const struct host_watch *flag)
{
    struct step *const step = &self->step;
    if (step->page_count > 0 && !has_trap_flag(context)) /* left by longjmp, as after SIGFPE */
        close_step(self);
    const bool is_possible = may_step(step, context, address);
    SCOPED_WATCH_LOCK;
    if (wanted_protection(address) == (PROT_READ | PROT_WRITE))
        return !flag;
    if (!is_possible || !open_page(address, self)) {
        give_up_pages(span_of(address, 1), true);
        return !flag;
    }
    if (step->page_count == 0) {
        /* No handler of the program may run in between. */
        step->signal_mask = interrupted_mask(context);
        set_interrupted_mask(context, step->signal_mask | asynchronous_signals());
        set_trap_flag(context, true);
    }
    step->pages[step->page_count++] = address;
    if (!flag || !is_only_watch(flag) || !show_old_bytes(flag, self))
        return !flag;
    step->reads_flag = true;
    step->flag_work = flag->work;
    return true;
}

static bool is_stepping(const struct watched_thread *self, const ucontext_t *context)
{
    return self && self->step.page_count > 0 && has_trap_flag(context);
}

static void stop_stepping(const struct step *step, ucontext_t *context)
{
    set_trap_flag(context, false);
    set_interrupted_mask(context, step->signal_mask);
}

void cancel_step(struct watched_thread *self, ucontext_t *context)
{
    if (is_stepping(self, context)) {
        stop_stepping(&self->step, context);
        close_step(self);
    }
}

static void assume_polling_of_step(void *step)
{
    assume_polling(((const struct step *)step)->flag_work);
}

bool take_trap(const siginfo_t *cause, ucontext_t *context)
{
    if (cause->si_code <= 0 || !has_trap_flag(context))
        return false;
    if (is_trying) {
        set_trap_flag(context, false);
        can_step = true;
        return true;
    }
    struct watched_thread *const self = own_watched_thread();
    if (!is_stepping(self, context))
        return false;
    stop_stepping(&self->step, context);
    /* If the write landed just then, a polling loop does not come round. */
    if (!close_step(self))
        call_on_spare_stack(self, assume_polling_of_step, &self->step);
    return true;
}
