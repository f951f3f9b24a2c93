/* The command that reruns a process under compute-sanitizer, ready to paste into a shell. */
#ifndef UTIL_SANITIZER_COMMAND_H
#define UTIL_SANITIZER_COMMAND_H

#include "util/text.h"

/* `tool` is memcheck, racecheck or the like. With symbols, only those kernels are checked. */
void add_sanitizer_command(struct text *text, int pid, const char *tool,
                           const char *const *symbols, size_t count);

#endif
