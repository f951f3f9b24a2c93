#include "agent/host_watch/lock.h"

#include "os/clock.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

/* A fork keeps other threads out, so that the child finds the state whole. It does so only for a
 * while, since it may itself be waiting for one of them, such as an allocator in munmap. */
enum { FORK_PATIENCE_MS = 200 };
static atomic_int forks;
static _Atomic pthread_t forking_thread;
static _Atomic pid_t forking_process;

uint64_t change_signal_mask(int how, uint64_t mask)
{
    uint64_t old = 0;
    syscall(SYS_rt_sigprocmask, how, &mask, &old, sizeof mask);
    return old;
}

static void after_fork_in_child(void)
{
    pthread_mutex_init(&mutex, NULL);
    forks = 0;
}

static bool is_forking(void)
{
    return forks > 0 && pthread_equal(forking_thread, pthread_self());
}

static void await_forks(void)
{
    const double deadline = monotonic_ms() + FORK_PATIENCE_MS;
    while (forks > 0 && monotonic_ms() < deadline) {
        pthread_mutex_unlock(&mutex);
        sleep_ms(0.1);
        pthread_mutex_lock(&mutex);
    }
}

uint64_t lock_watches(void)
{
    const uint64_t outer_mask = change_signal_mask(SIG_BLOCK, UINT64_MAX);
    if (is_forking() && getpid() != forking_process) /* in a fork handler that runs before ours */
        after_fork_in_child();
    pthread_mutex_lock(&mutex);
    if (forks > 0 && !is_forking())
        await_forks();
    return outer_mask;
}

void unlock_watches(const uint64_t *outer_mask)
{
    pthread_mutex_unlock(&mutex);
    change_signal_mask(SIG_SETMASK, *outer_mask);
}

static void before_fork(void)
{
    SCOPED_WATCH_LOCK;
    forking_thread = pthread_self();
    forking_process = getpid();
    forks++;
}

static void after_fork_in_parent(void)
{
    forks--;
}

__attribute__((constructor(101))) static void lock_over_fork(void)
{
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}
