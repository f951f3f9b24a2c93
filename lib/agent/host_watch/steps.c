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

/* False if an early read may have seen the new bytes. */
static bool close_step(struct watched_thread *self)
{
    struct step *const step = &self->step;
    SCOPED_WATCH_LOCK;
    const bool is_as_planned = !step->shows_old_bytes || stop_showing_old_bytes(self);
    while (step->page_count > 0)
        close_page(step->pages[--step->page_count]);
    step->shows_old_bytes = false;
    return is_as_planned;
}

static bool is_first_step_on(uint64_t address)
{
    SCOPED_WATCH_LOCK;
    return !was_page_opened(address);
}

bool may_step(const struct watched_thread *self, const ucontext_t *context, uint64_t address)
{
    const struct step *const step = &self->step;
    const bool is_program_stepping = step->page_count == 0 && has_trap_flag(context);
    /* An atomic may be a mutex's, and the kernel could not wait on that in a protected page. */
    return can_step && step->page_count < MAX_STEP_PAGES && !is_program_stepping &&
           !(interrupted_mask(context) & SIGNAL_BIT(SIGTRAP)) && !is_atomic_instruction(context) &&
           !(is_first_step_on(address) && is_traced());
}

bool step_over(struct watched_thread *self, ucontext_t *context, uint64_t address,
               const struct early_read *read)
{
    struct step *const step = &self->step;
    if (step->page_count > 0 && !has_trap_flag(context)) /* left by longjmp, as after SIGFPE */
        close_step(self);
    const bool is_possible = may_step(self, context, address);
    SCOPED_WATCH_LOCK;
    if (read)
        make_flag(read->work);
    if (wanted_protection(address) == (PROT_READ | PROT_WRITE))
        return !read;
    if (!is_possible || !open_page(address, self)) {
        give_up_pages(span_of(address, 1), true);
        return !read;
    }
    if (step->page_count == 0) {
        /* No handler of the program may run in between. */
        step->signal_mask = interrupted_mask(context);
        set_interrupted_mask(context, step->signal_mask | asynchronous_signals());
        set_trap_flag(context, true);
    }
    step->pages[step->page_count++] = address;
    if (!read || step->shows_old_bytes)
        return true;
    step->shows_old_bytes = show_old_bytes(&read->old, self);
    step->work = read->work;
    return step->shows_old_bytes;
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
    assume_polling(((const struct step *)step)->work);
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
