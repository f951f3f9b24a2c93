#include "agent/host_watch/signals.h"

#include "agent/fault/crash.h"
#include "agent/host_watch/lock.h"
#include "agent/host_watch/machine.h"
#include "intercept/imports.h"
#include "intercept/lookup.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

/* Linux never sends this signal. It is blocked in place of SIGSEGV, so that the program's wish
 * follows the mask into new threads, and through handlers and siglongjmp. */
enum { STAND_IN = SIGSTKFLT };

/* A handler that was installed past the hooks may call the one that it replaced, which is ours. So
 * we get in front of it with another function, which has its own action to pass signals on to. */
enum { LEVELS = 4 };

static struct taken_signal {
    signal_taker *take;
    size_t level;
    struct sigaction actions[LEVELS];
} faults, traps;

static pid_t owner; /* a child of vfork shares our memory, but has its own actions */

typedef int mask_changer(int how, const sigset_t *set, sigset_t *old);
static int (*next_sigaction)(int number, const struct sigaction *action, struct sigaction *old);
static sighandler_t (*next_signal)(int number, sighandler_t handler);
static sighandler_t (*next_sysv_signal)(int number, sighandler_t handler);
static mask_changer *next_sigprocmask, *next_pthread_sigmask;
static int (*next_sigsuspend)(const sigset_t *set);
static int (*next_pthread_attr_setsigmask_np)(pthread_attr_t *attributes, const sigset_t *set);

static struct taken_signal *find_taken(int number)
{
    if (number == SIGSEGV)
        return &faults;
    return number == SIGTRAP ? &traps : NULL;
}

uint64_t asynchronous_signals(void)
{
    return ~(SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGFPE) |
             SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGSYS) | SIGNAL_BIT(STAND_IN));
}

static uint64_t mask_of(const sigset_t *set)
{
    uint64_t mask = 0;
    memcpy(&mask, set, sizeof mask);
    return mask;
}

static uint64_t deliverable_mask(uint64_t wanted)
{
    const uint64_t others = ~(SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(STAND_IN));
    return (wanted & others) | (wanted & SIGNAL_BIT(SIGSEGV) ? SIGNAL_BIT(STAND_IN) : 0);
}

static const sigset_t *make_deliverable(const sigset_t *wanted, sigset_t *room)
{
    if (!wanted)
        return NULL;
    const uint64_t mask = deliverable_mask(mask_of(wanted));
    *room = *wanted;
    return memcpy(room, &mask, sizeof mask);
}

static void show_as_wanted(sigset_t *set)
{
    if (mask_of(set) & SIGNAL_BIT(STAND_IN)) {
        sigaddset(set, SIGSEGV);
        sigaddset(set, SIGTRAP);
    }
}

static bool has_flag(const struct sigaction *action, unsigned flag)
{
    return (unsigned)action->sa_flags & flag;
}

static struct sigaction take_action(struct taken_signal *taken, size_t level)
{
    SCOPED_WATCH_LOCK;
    const struct sigaction action = taken->actions[level];
    if (has_flag(&action, SA_RESETHAND))
        taken->actions[level].sa_handler = SIG_DFL;
    return action;
}

/* Does what the kernel would have done. */
static void pass_on(int number, siginfo_t *cause, ucontext_t *context, size_t level)
{
    const struct sigaction action = take_action(find_taken(number), level);
    const bool was_sent = cause->si_code <= 0;
    const uint64_t mask = interrupted_mask(context);
    const bool is_blocked = number == SIGSEGV && !was_sent && mask & SIGNAL_BIT(STAND_IN);
    if (action.sa_handler == SIG_IGN && was_sent)
        return;
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN || is_blocked) {
        next_sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        if (was_sent || number == SIGTRAP) /* a fault comes again by itself */
            raise(number);
        return;
    }
    const uint64_t own_bit = has_flag(&action, SA_NODEFER) ? 0 : SIGNAL_BIT(number);
    change_signal_mask(SIG_SETMASK, mask | deliverable_mask(mask_of(&action.sa_mask) | own_bit));
    if (has_flag(&action, SA_SIGINFO))
        action.sa_sigaction(number, cause, context);
    else
        action.sa_handler(number);
}

static void handle(int number, siginfo_t *cause, void *context, size_t level)
{
    const int saved_errno = errno;
    const bool is_taken = find_taken(number)->take(cause, context);
    errno = saved_errno;
    if (!is_taken)
        pass_on(number, cause, context, level);
}

#define DEFINE_HANDLER(level)                                                  \
    static void handle_at_##level(int number, siginfo_t *cause, void *context) \
    {                                                                          \
        handle(number, cause, context, level);                                 \
    }
DEFINE_HANDLER(0)
DEFINE_HANDLER(1)
DEFINE_HANDLER(2)
DEFINE_HANDLER(3)
static void (*const handlers[LEVELS])(int, siginfo_t *, void *) = {handle_at_0, handle_at_1,
                                                                   handle_at_2, handle_at_3};

/* LEVELS for a handler that is not ours. */
static size_t level_of(const struct sigaction *action)
{
    size_t level = 0;
    while (level < LEVELS && action->sa_sigaction != handlers[level])
        level++;
    return level;
}

/* On the stack that the program's handler wants, since that one is called from it. */
static bool install(int number, const struct taken_signal *taken)
{
    const int wanted = taken->actions[taken->level].sa_flags & (SA_ONSTACK | SA_RESTART);
    const uint64_t mask = asynchronous_signals();
    struct sigaction ours = {.sa_sigaction = handlers[taken->level],
                             .sa_flags = SA_SIGINFO | SA_NODEFER | wanted};
    memcpy(&ours.sa_mask, &mask, sizeof mask);
    return next_sigaction(number, &ours, NULL) == 0;
}

static bool claim(int number, struct taken_signal *taken)
{
    struct sigaction found;
    if (next_sigaction(number, NULL, &found) != 0)
        return false;
    if (level_of(&found) < LEVELS) {
        taken->level = level_of(&found);
        return true;
    }
    if (taken->level + 1 == LEVELS)
        return false;
    taken->actions[++taken->level] = found;
    return install(number, taken);
}

bool claim_signals(void)
{
    SCOPED_WATCH_LOCK;
    return faults.take && claim(SIGSEGV, &faults) && claim(SIGTRAP, &traps);
}

static struct sigaction exchange_action(int number, const struct sigaction *action)
{
    struct taken_signal *const taken = find_taken(number);
    SCOPED_WATCH_LOCK;
    if (getpid() != owner) {
        next_sigaction(number, action, NULL);
        return taken->actions[taken->level];
    }
    claim(number, taken);
    const struct sigaction old = taken->actions[taken->level];
    if (!action)
        return old;
    if (level_of(action) < LEVELS)
        taken->level = level_of(action);
    else
        taken->actions[taken->level] = *action;
    install(number, taken);
    return old;
}

static int programs_sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    struct sigaction copy = action ? *action : (struct sigaction){0};
    if (find_taken(number)) {
        crash_yield(number);
        const struct sigaction before = exchange_action(number, action ? &copy : NULL);
        if (old)
            *old = before;
        return 0;
    }
    make_deliverable(action ? &action->sa_mask : NULL, &copy.sa_mask);
    const int result = next_sigaction(number, action ? &copy : NULL, old);
    if (result == 0 && old)
        show_as_wanted(&old->sa_mask);
    return result;
}

static sighandler_t set_handler(int number, sighandler_t handler, unsigned flags)
{
    struct sigaction old;
    programs_sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = (int)flags},
                       &old);
    return old.sa_handler;
}

static sighandler_t programs_signal(int number, sighandler_t handler)
{
    return find_taken(number) && handler != SIG_ERR ? set_handler(number, handler, SA_RESTART)
                                                    : next_signal(number, handler);
}

static sighandler_t programs_sysv_signal(int number, sighandler_t handler)
{
    return find_taken(number) && handler != SIG_ERR
               ? set_handler(number, handler, SA_RESETHAND | SA_NODEFER)
               : next_sysv_signal(number, handler);
}

static int change_mask(mask_changer *next, int how, const sigset_t *set, sigset_t *old)
{
    sigset_t room;
    const sigset_t *const given = make_deliverable(set, &room);
    if (given && how == SIG_UNBLOCK)
        sigorset(&room, &room, set);
    const int result = next(how, given, old);
    if (result == 0 && old)
        show_as_wanted(old);
    return result;
}

static int programs_sigprocmask(int how, const sigset_t *set, sigset_t *old)
{
    return change_mask(next_sigprocmask, how, set, old);
}

static int programs_pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
    return change_mask(next_pthread_sigmask, how, set, old);
}

static int programs_sigsuspend(const sigset_t *set)
{
    sigset_t room;
    return next_sigsuspend(make_deliverable(set, &room));
}

static int programs_pthread_attr_setsigmask_np(pthread_attr_t *attributes, const sigset_t *set)
{
    sigset_t room;
    return next_pthread_attr_setsigmask_np(attributes, make_deliverable(set, &room));
}

#define REPLACE(import, name)                       \
    if (strcmp(symbol, import) == 0 && next_##name) \
    return REPLACING(name, programs_##name)

void *choose_signal_import(const char *symbol, void *bound)
{
    if (!strstr(symbol, "sig"))
        return NULL;
    /* The module's constructors have run unhooked. */
    if (strcmp(symbol, "sigaction") == 0 || strcmp(symbol, "signal") == 0)
        claim_signals();
    REPLACE("sigaction", sigaction);
    REPLACE("signal", signal);
    REPLACE("__sysv_signal", sysv_signal); /* what signal means in strict C */
    REPLACE("sigprocmask", sigprocmask);
    REPLACE("pthread_sigmask", pthread_sigmask);
    REPLACE("sigsuspend", sigsuspend);
    REPLACE("pthread_attr_setsigmask_np", pthread_attr_setsigmask_np);
    return NULL;
}

static void note_owner(void)
{
    owner = getpid();
}

static void take_signal(int number, signal_taker *take)
{
    struct taken_signal *const taken = find_taken(number);
    taken->take = take;
    next_sigaction(number, NULL, &taken->actions[0]);
    install(number, taken);
}

#define FIND_NEXT(import, name) \
    next_##name = __extension__(__typeof__(next_##name)) find_definition(import)

void prepare_signals(signal_taker *take_fault, signal_taker *take_trap)
{
    FIND_NEXT("sigaction", sigaction);
    FIND_NEXT("signal", signal);
    FIND_NEXT("__sysv_signal", sysv_signal);
    FIND_NEXT("sigprocmask", sigprocmask);
    FIND_NEXT("pthread_sigmask", pthread_sigmask);
    FIND_NEXT("sigsuspend", sigsuspend);
    FIND_NEXT("pthread_attr_setsigmask_np", pthread_attr_setsigmask_np);
    note_owner();
    pthread_atfork(NULL, NULL, note_owner);
    take_signal(SIGSEGV, take_fault);
    take_signal(SIGTRAP, take_trap);
    /* The mask was inherited, and may have the stand-in from a parent that is watched. */
    const uint64_t inherited = change_signal_mask(SIG_BLOCK, 0);
    change_signal_mask(SIG_SETMASK,
                       deliverable_mask(inherited) | (inherited & SIGNAL_BIT(STAND_IN)));
}
