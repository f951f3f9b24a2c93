/* A block of the heap must lose its watches as it is freed: the allocator may unmap it, or give it
 * to a system call, past every other hook. */
#ifndef AGENT_HOST_WATCH_FREES_H
#define AGENT_HOST_WATCH_FREES_H

#include <stdbool.h>

void prepare_frees(void);
void *choose_free_import(const char *symbol, void *bound);

/* Only libc's allocator is known to take every block back through those hooks. */
bool are_frees_heard(void);

#endif
