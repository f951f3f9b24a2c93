/* Each case fails if it can tell that it is being sampled or stopped. */
#include <errno.h>
#include <linux/aio_abi.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define REQUIRE(condition) require(condition, #condition)

enum { WAIT_MS = 300, LARGE = 1 << 22 };
static const struct timespec wait_time = {0, WAIT_MS * 1000000L};
static char bytes[2][LARGE];

static void require(bool holds, const char *condition)
{
    if (holds)
        return;
    fprintf(stderr, "not true: %s (%s)\n", condition, strerror(errno));
    _exit(1);
}

static double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void spin(double ms)
{
    for (const double end = now_ms() + ms; now_ms() < end;) {
    }
}

static void *wait_in_epoll(void *data)
{
    struct epoll_event event;
    REQUIRE(epoll_wait(epoll_create1(EPOLL_CLOEXEC), &event, 1, WAIT_MS) == 0);
    return data;
}

static void *wait_for_signal(void *data)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR2);
    REQUIRE(sigtimedwait(&set, NULL, &wait_time) == -1 && errno == EAGAIN);
    return data;
}

static void *wait_for_semaphore(void *data)
{
    const int id = semget(IPC_PRIVATE, 1, 0600);
    const int error = semtimedop(id, &(struct sembuf){0, -1, 0}, 1, &wait_time) ? errno : 0;
    semctl(id, 0, IPC_RMID);
    REQUIRE(id < 0 || error == EAGAIN);
    return data;
}

static void *wait_for_disk(void *data)
{
    aio_context_t context = 0;
    struct io_event event;
    if (syscall(SYS_io_setup, 1, &context) == 0)
        REQUIRE(syscall(SYS_io_getevents, context, 1, 1, &event, &wait_time) == 0);
    return data;
}

static void *wait_on_socket(void *data)
{
    int ends[2];
    const struct timeval limit = {0, WAIT_MS * 1000L};
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    REQUIRE(recv(ends[0], ends, 1, 0) == -1 && errno == EAGAIN);
    return data;
}

static void *receive_whole(void *socket)
{
    while (true) {
        const ssize_t count = recv(*(int *)socket, bytes[1], LARGE, MSG_WAITALL);
        if (count == 0)
            return NULL;
        REQUIRE(count == LARGE);
    }
}

/* Both ends are by turns blocked, running in the kernel and running outside it. */
static void *send_whole(void *data)
{
    int ends[2];
    pthread_t receiver;
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    pthread_create(&receiver, NULL, receive_whole, &ends[1]);
    for (const double end = now_ms() + 2 * WAIT_MS; now_ms() < end; spin(1))
        REQUIRE(write(ends[0], bytes[0], LARGE) == LARGE);
    close(ends[0]);
    pthread_join(receiver, NULL);
    return data;
}

static void make_fragile_calls(void)
{
    void *(*const calls[])(void *) = {wait_in_epoll, wait_for_signal, wait_for_semaphore,
                                      wait_for_disk, wait_on_socket,  send_whole};
    pthread_t threads[sizeof calls / sizeof *calls];
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        pthread_create(&threads[i], NULL, calls[i], NULL);
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        pthread_join(threads[i], NULL);
}

static void wait_for_child_in_epoll(void)
{
    int ends[2];
    REQUIRE(pipe(ends) == 0);
    if (fork() == 0)
        _exit(nanosleep(&wait_time, NULL));
    close(ends[1]);
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    sigprocmask(SIG_BLOCK, &children, NULL);
    const int set = epoll_create1(EPOLL_CLOEXEC);
    struct epoll_event event = {.events = EPOLLIN};
    epoll_ctl(set, EPOLL_CTL_ADD, ends[0], &event);
    REQUIRE(epoll_wait(set, &event, 1, -1) == 1);
}

static atomic_int received;
static pid_t sender;

static void take_signal(int number, siginfo_t *info, void *context)
{
    (void)number, (void)context;
    if (info->si_code != SI_QUEUE || info->si_pid != sender ||
        info->si_value.sival_int != received++)
        _exit(2);
}

static void take_many_signals(void)
{
    enum { COUNT = 100000 };
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGRTMIN);
    sigprocmask(SIG_BLOCK, &set, NULL);
    sigaction(SIGRTMIN, &(struct sigaction){.sa_sigaction = take_signal, .sa_flags = SA_SIGINFO},
              NULL);
    const pid_t self = getpid();
    sender = fork();
    for (int i = 0; sender == 0;) {
        const bool is_sent = sigqueue(self, SIGRTMIN, (union sigval){i}) == 0;
        if (is_sent ? ++i == COUNT : errno != EAGAIN)
            _exit(0);
    }
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    while (waitpid(sender, NULL, WNOHANG) == 0) {
    }
    REQUIRE(received == COUNT);
}

static void wait_in_vfork(void)
{
    // NOLINTBEGIN(clang-analyzer-*,cert-*): the parent is to be held, as by a disk
    if (vfork() == 0)
        _exit(usleep(2 * WAIT_MS * 1000));
    // NOLINTEND(clang-analyzer-*,cert-*)
}

static void *replace_program(void *data)
{
    spin(30);
    execlp("sh", "sh", "-c", "exit 7", NULL);
    return data;
}

int main(int argc, char **argv)
{
    const char *const name = argc > 1 ? argv[1] : "";
    pthread_t thread;
    if (strcmp(name, "calls") == 0) {
        make_fragile_calls();
    } else if (strcmp(name, "epoll") == 0) {
        wait_for_child_in_epoll();
    } else if (strcmp(name, "signals") == 0) {
        take_many_signals();
    } else if (strcmp(name, "vfork") == 0) {
        wait_in_vfork();
    } else if (strcmp(name, "stops") == 0) {
        for (int i = 0; i < 20; i++, spin(2))
            raise(SIGSTOP);
    } else if (strcmp(name, "exec") == 0) {
        pthread_create(&thread, NULL, replace_program, NULL);
        spin(60000);
    } else {
        return 3;
    }
    return 7;
}
