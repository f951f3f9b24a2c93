/* Taking turns at something slow. Unlike a lock, a turn is only a courtesy: a thread whose turn
 * does not come goes ahead, and neither fork nor a signal handler can deadlock on it. */
#ifndef OS_TURN_H
#define OS_TURN_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { PATIENCE_MS = 2000 };

/* Zero-initialise it. */
struct turn {
    _Atomic uint64_t state; /* the count of turns taken, and below it the holder's pid or 0 */
};

/* False if one holder kept it for PATIENCE_MS. */
bool turn_take(struct turn *turn);
void turn_end(struct turn *turn);

/* Around a call that takes a lock of libc's which a forked child would inherit for ever: that of
 * syslog, of the time zone, or of the list of modules. Any number of threads may be inside, and a
 * fork waits up to PATIENCE_MS for them. */
void hold_off_fork(void);
void allow_fork(void);

#endif
