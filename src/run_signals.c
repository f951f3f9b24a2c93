#include "run_signals.h"

#include "command.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

/* The statuses of env(1). */
enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

static const int timer_kinds[] = {ITIMER_REAL, ITIMER_VIRTUAL, ITIMER_PROF};

/* The other end of a pipe sees it closed only when every copy is. The log's may be any of them. */
static void close_inherited_descriptors(void)
{
    const char *const log = getenv("CUCHECK_LOG");
    if (log && (strcasestr(log, "stdout") || strstr(log, "/fd/")))
        return;
    DIR *const listing = opendir("/proc/self/fd");
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        const int descriptor = (int)strtol(entry->d_name, NULL, 10);
        if (entry->d_name[0] != '.' && descriptor != STDERR_FILENO &&
            fcntl(descriptor, F_GETFD) == 0)
            close(descriptor);
    }
    if (listing)
        closedir(listing);
}

bool relay_start(struct relay *relay, char **argv)
{
    sigset_t all;
    sigset_t mask;
    struct sigaction on_child;
    struct itimerval timers[COUNT_OF(timer_kinds)];
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &on_child);
    /* They outlive exec, but not fork. */
    for (size_t i = 0; i < COUNT_OF(timers); i++)
        setitimer((unsigned)timer_kinds[i], &(struct itimerval){{0, 0}, {0, 0}}, &timers[i]);

    *relay = (struct relay){.signals = signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK)};
    relay->child = relay->signals < 0 ? -1 : fork();
    if (relay->child < 0)
        return false;
    if (relay->child > 0) {
        close_inherited_descriptors();
        return true;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* the one signal that cannot be passed on */
    sigaction(SIGCHLD, &on_child, NULL);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    for (size_t i = 0; i < COUNT_OF(timers); i++)
        setitimer((unsigned)timer_kinds[i], &timers[i], NULL);
    execvp(argv[0], argv);
    const int error = errno;
    complain("cannot run \"%s\": %s", argv[0], strerror(error));
    _exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

static bool is_for_child(const struct relay *relay, const struct signalfd_siginfo *received)
{
    const int signal = (int)received->ssi_signo;
    if (received->ssi_code <= 0)
        return received->ssi_pid != (unsigned)relay->child &&
               received->ssi_pid != (unsigned)getpid();
    /* What a terminal sends reaches the child by itself, but a hang-up goes to the leader alone. */
    return signal == SIGALRM || ((signal == SIGHUP || signal == SIGCONT) && getsid(0) == getpid());
}

void relay_signals(struct relay *relay)
{
    struct signalfd_siginfo received;
    while (read(relay->signals, &received, sizeof received) > 0) {
        const int signal = (int)received.ssi_signo;
        if (signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU || signal == SIGCONT)
            relay->asked_to_stop = signal == SIGCONT ? 0 : signal;
        if (signal == SIGINT || signal == SIGTERM)
            relay->asked_to_end = signal;
        if (relay->has_ended)
            relay->is_interrupted |= signal == SIGINT || signal == SIGTERM || signal == SIGHUP;
        else if (is_for_child(relay, &received))
            kill(relay->child, signal);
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

void relay_update(struct relay *relay)
{
    while (!relay->has_ended &&
           waitpid(relay->child, &relay->status, WNOHANG | WUNTRACED | WCONTINUED) > 0) {
        relay->child_is_stopped = WIFSTOPPED(relay->status);
        relay->has_ended = WIFEXITED(relay->status) || WIFSIGNALED(relay->status);
    }
    /* Whoever stopped the child alone will wake it alone, so this process follows only if asked. */
    if (relay->child_is_stopped && relay->asked_to_stop) {
        take_default_action(relay->asked_to_stop);
        relay->asked_to_stop = 0;
    }
}

int end_by_signal(int signal)
{
    prctl(PR_SET_DUMPABLE, 0); /* a core of this process would only overwrite the child's */
    take_default_action(signal);
    return 128 + signal;
}
