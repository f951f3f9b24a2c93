#include "agent/host_watch/lock.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

/* It holds the mutex while other fork handlers run, which may touch watched memory. */
static _Atomic pthread_t forking_thread;

uint64_t change_signal_mask(int how, uint64_t mask)
{
    uint64_t old = 0;
    syscall(SYS_rt_sigprocmask, how, &mask, &old, sizeof mask);
    return old;
}

uint64_t lock_watches(void)
{
    const uint64_t outer_mask = change_signal_mask(SIG_BLOCK, UINT64_MAX);
    if (!pthread_equal(forking_thread, pthread_self()))
        pthread_mutex_lock(&mutex);
    return outer_mask;
}

void unlock_watches(const uint64_t *outer_mask)
{
    if (!pthread_equal(forking_thread, pthread_self()))
        pthread_mutex_unlock(&mutex);
    change_signal_mask(SIG_SETMASK, *outer_mask);
}

static void before_fork(void)
{
    SCOPED_WATCH_LOCK;
    forking_thread = pthread_self();
}

static void after_fork(void)
{
    SCOPED_WATCH_LOCK;
    forking_thread = 0;
}

__attribute__((constructor(101))) static void lock_over_fork(void)
{
    pthread_atfork(before_fork, after_fork, after_fork);
}
