/* A process whose GPU core dumps are armed. */
#ifndef WATCH_WATCH_H
#define WATCH_WATCH_H

#include "cuda/driver.h"

/* Keeps a process that has faulted from exiting with 0. Call it on the main thread. */
void guard_exit(void);

/* Returns only if no kernel has faulted unnoticed in `context`, or for NULL in any that is in use.
 */
void await_late_fault(CUcontext context);

/* Finds the dump that the driver has begun for this process since guard_exit was called.
 * Takes no lock and no memory: an abort that is no GPU fault may come from inside malloc. */
bool find_own_dump(char *path, size_t size);

/* For a dump that is about to be deleted. */
void remember_fault(void);

#endif
