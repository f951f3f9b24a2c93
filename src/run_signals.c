#include "run_signals.h"

#include "command.h"
#include "run_program.h"
#include "util/clock.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    /* How long a sender that goes through a job's processes has, to get from here to a witness. */
    HOLD_MS = 250,
    WITNESS_ANSWER_MS = 1000,
    LONGEST_WORK_S = 2,
};

bool relay_start(struct relay *relay, char **argv)
{
    sigset_t all;
    sigfillset(&all);
    *relay = (struct relay){.signals = signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK),
                            .stops = mmap(NULL, sizeof *relay->stops, PROT_READ | PROT_WRITE,
                                          MAP_SHARED | MAP_ANONYMOUS, -1, 0)};
    if (relay->signals < 0 || relay->stops == MAP_FAILED)
        return false;
    struct witness_plan plan = {.signals = relay->signals, .argv = argv};
    relay->child = program_start(argv, &plan.gate);
    if (relay->child < 0)
        return false;
    relay->stops->relay = getpid();
    relay->stops->program = relay->child;
    relay->witnesses[WITNESS_IN_GROUP] = witness_start(&plan);
    plan.stops = relay->stops;
    relay->witnesses[WITNESS_OUTSIDE_GROUP] = witness_start(&plan);
    close(plan.gate);
    return true;
}

/* In this process's place, the program would have led the group already, and so made no new one. */
static bool has_left_its_own_group(const struct relay *relay)
{
    return getpgrp() == getpid() && getpgid(relay->child) == relay->child;
}

static void pass_on(const struct relay *relay, const struct arrival *arrival, enum reach reach)
{
    const bool missed_it = reach == REACHED_GROUP && getpgid(relay->child) != getpgrp();
    /* A terminal means the group only. Another sender may have named this process as well. */
    const bool is_for_it = reach == REACHED_RELAY || (missed_it && arrival->code != SI_KERNEL);
    union sigval value;
    memcpy(&value, &arrival->value, sizeof value);
    if (is_for_it && arrival->code == SI_QUEUE)
        sigqueue(relay->child, arrival->signal, value);
    else if (missed_it && has_left_its_own_group(relay))
        killpg(relay->child, arrival->signal);
    else if (is_for_it)
        kill(relay->child, arrival->signal);
}

static bool is_from_outside(const struct relay *relay, const struct signalfd_siginfo *received)
{
    const pid_t sender = (pid_t)received->ssi_pid;
    if (received->ssi_code > 0)
        return received->ssi_signo != SIGCHLD && received->ssi_signo != SIGXCPU;
    return sender != relay->child && sender != getpid() &&
           sender != relay->witnesses[WITNESS_OUTSIDE_GROUP].pid;
}

static void take_in(struct relay *relay, enum receiver receiver,
                    const struct signalfd_siginfo *received)
{
    const int signal = (int)received->ssi_signo;
    const struct arrival arrival = {.receiver = receiver,
                                    .signal = signal,
                                    .code = received->ssi_code,
                                    .value = received->ssi_code == SI_QUEUE ? received->ssi_ptr : 0,
                                    .heard_ms = relay->listened_ms,
                                    .due_ms = monotonic_ms() + HOLD_MS};
    if (receiver == RELAY && !arrivals_is_repeat(&relay->arrivals, &arrival)) {
        const bool asks_to_end = signal == SIGINT || signal == SIGTERM;
        relay->asked_to_end = asks_to_end ? signal : relay->asked_to_end;
        relay->is_interrupted |= relay->has_ended && (asks_to_end || signal == SIGHUP);
    }
    if (signal == 0 || relay->has_ended || !is_from_outside(relay, received))
        return;
    if (!arrivals_add(&relay->arrivals, &arrival) && receiver == RELAY)
        pass_on(relay, &arrival, REACHED_RELAY);
}

static const struct arrival *next_due(const struct relay *relay)
{
    return relay->has_ended ? NULL : arrivals_held(&relay->arrivals, 0);
}

bool relay_wait(struct relay *relay, int descriptor, int timeout_ms)
{
    struct pollfd sources[] = {{descriptor, POLLIN, 0},
                               {relay->signals, POLLIN, 0},
                               {relay->witnesses[WITNESS_IN_GROUP].link, POLLIN, 0},
                               {relay->witnesses[WITNESS_OUTSIDE_GROUP].link, POLLIN, 0}};
    const struct arrival *const held = next_due(relay);
    const double start_ms = monotonic_ms();
    if (held)
        timeout_ms = held->due_ms > start_ms ? (int)(held->due_ms - start_ms) + 1 : 0;
    const bool is_in_time = poll(sources, COUNT_OF(sources), timeout_ms) != 0 || held;
    relay->listened_ms += monotonic_ms() - start_ms;

    struct signalfd_siginfo received;
    for (enum receiver each = 0; each < RELAY; each++)
        while (witness_hear(&relay->witnesses[each], 0, &received))
            take_in(relay, each, &received);
    while (read(relay->signals, &received, sizeof received) > 0)
        take_in(relay, RELAY, &received);
    return is_in_time;
}

/* On a busy machine, a witness may have got its copy in time and not have run since. */
static void question_witnesses(struct relay *relay)
{
    struct signalfd_siginfo received;
    for (enum receiver each = 0; each < RELAY; each++) {
        struct witness *const witness = &relay->witnesses[each];
        if (witness_ask(witness))
            while (witness_hear(witness, WITNESS_ANSWER_MS, &received) && received.ssi_signo != 0)
                take_in(relay, each, &received);
    }
}

bool relay_was_not_alone(struct relay *relay, int signal)
{
    question_witnesses(relay);
    return arrivals_has_copy(&relay->arrivals, signal);
}

static void pass_on_what_is_due(struct relay *relay)
{
    const double time_ms = monotonic_ms();
    const struct arrival *const first = next_due(relay);
    if (!first || first->due_ms > time_ms)
        return;
    question_witnesses(relay);
    for (struct arrival *held;
         (held = arrivals_held(&relay->arrivals, 0)) && held->due_ms <= time_ms;)
        pass_on(relay, held, arrivals_settle(&relay->arrivals, held));
}

void relay_run_before_signal(struct relay *relay, void *(*work)(void *), void *data)
{
    pthread_t worker;
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += LONGEST_WORK_S;
    if (pthread_create(&worker, NULL, work, data) != 0) {
        work(data);
    } else if (pthread_timedjoin_np(worker, NULL, &deadline) != 0) {
        pass_on_what_is_due(relay);
        pthread_join(worker, NULL);
    }
}

static void take_default_action(int signal)
{
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, signal);
    sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    raise(signal);
    sigprocmask(SIG_UNBLOCK, &one, NULL);
    sigprocmask(SIG_BLOCK, &one, NULL);
}

/* For a program that was stopped only because its new group lacks the terminal. */
static bool hand_over_terminal(const struct relay *relay)
{
    const int signal = relay->stop_to_follow;
    if ((signal != SIGTTIN && signal != SIGTTOU) || !has_left_its_own_group(relay))
        return false;
    const int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (terminal < 0)
        return false;
    const bool is_done = tcgetpgrp(terminal) == getpgrp() && tcsetpgrp(terminal, relay->child) == 0;
    close(terminal);
    return is_done && killpg(relay->child, SIGCONT) == 0;
}

void relay_update(struct relay *relay)
{
    pass_on_what_is_due(relay);
    while (!relay->has_ended &&
           waitpid(relay->child, &relay->status, WNOHANG | WUNTRACED | WCONTINUED) > 0) {
        relay->stop_to_follow = WIFSTOPPED(relay->status) ? WSTOPSIG(relay->status) : 0;
        relay->has_ended = WIFEXITED(relay->status) || WIFSIGNALED(relay->status);
    }
    if (hand_over_terminal(relay))
        relay->stop_to_follow = 0;
    /* A shell takes the terminal back only when its own child stops. */
    if (relay->stop_to_follow && !arrivals_held(&relay->arrivals, SIGCONT)) {
        relay->stops->relay_follows = true;
        take_default_action(relay->stop_to_follow);
        relay->stops->relay_follows = false;
        relay->stop_to_follow = 0;
    }
}

void relay_finish(struct relay *relay)
{
    for (enum receiver each = 0; each < RELAY; each++)
        witness_end(&relay->witnesses[each]);
    free(relay->arrivals.all);
    munmap(relay->stops, sizeof *relay->stops);
}

int end_by_signal(int signal)
{
    prctl(PR_SET_DUMPABLE, 0); /* a core of this process would only overwrite the child's */
    take_default_action(signal);
    return 128 + signal;
}
