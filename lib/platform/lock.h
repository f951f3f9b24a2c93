/* The library's one lock. It is recursive, holds off cancellation, and is taken around fork, so a
 * child never inherits a half-done libdw, libunwind or syslog call of ours.
 * Never call the driver, dlopen or a user's callback while holding it. */
#ifndef PLATFORM_LOCK_H
#define PLATFORM_LOCK_H

void library_lock(void);
void library_unlock(void);

#endif
