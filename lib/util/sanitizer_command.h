/* The command that reruns a process under compute-sanitizer, ready to paste into a shell. */
#ifndef UTIL_SANITIZER_COMMAND_H
#define UTIL_SANITIZER_COMMAND_H

#include "util/text.h"

enum { SANITIZER_COMMAND_SIZE = 1800 }; /* always enough */

/* `tool` is memcheck, racecheck or the like. With a few mangled names in `symbols`, only those
 * kernels are checked. A word in capitals stands for what the user must fill in: PROGRAM if the
 * process is gone or `pid` is 0, ARGUMENTS if they are very long, SECRET for what may be a
 * password, and TEST under pytest. */
void add_sanitizer_command(struct text *text, int pid, const char *tool, const char *const *symbols,
                           size_t count);

#endif
