#include "platform/lock.h"

#include <pthread.h>

/* Counted by hand: a recursive mutex cannot be unlocked in a forked child, whose thread id is new.
 */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local unsigned depth;
static _Thread_local int cancel_state;

void library_lock(void)
{
    if (depth++ > 0)
        return;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_mutex_lock(&mutex);
}

void library_unlock(void)
{
    if (--depth > 0)
        return;
    pthread_mutex_unlock(&mutex);
    pthread_setcancelstate(cancel_state, NULL);
}

__attribute__((constructor(101))) static void guard_fork(void)
{
    pthread_atfork(library_lock, library_unlock, library_unlock);
}
