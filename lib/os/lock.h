/* A subsystem's lock. It guards memory only: never hold it across I/O, unwinding, a call of the
 * driver or of a user, or another lock. To wait your turn at something slow, see turn.h. */
#ifndef OS_LOCK_H
#define OS_LOCK_H

#include <pthread.h>

/* Defines lock_NAME() and unlock_NAME(). Fork takes the lock too, so a child finds the state whole.
 */
#define DEFINE_LOCK(name)                                                \
    static pthread_mutex_t name##_mutex = PTHREAD_MUTEX_INITIALIZER;     \
    static void lock_##name(void)                                        \
    {                                                                    \
        pthread_mutex_lock(&name##_mutex);                               \
    }                                                                    \
    static void unlock_##name(void)                                      \
    {                                                                    \
        pthread_mutex_unlock(&name##_mutex);                             \
    }                                                                    \
    __attribute__((constructor(101))) static void name##_over_fork(void) \
    {                                                                    \
        pthread_atfork(lock_##name, unlock_##name, unlock_##name);       \
    }

#endif
