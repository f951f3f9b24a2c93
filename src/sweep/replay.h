#ifndef SWEEP_REPLAY_H
#define SWEEP_REPLAY_H

#include <stdbool.h>

/* The `cucheck run` command for a shell, on one line. `request` may be NULL. The caller frees it;
 * NULL with no memory. */
char *replay_command(char *const program[], const char *request, bool finds_leaks);

#endif
