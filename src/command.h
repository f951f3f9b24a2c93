/* The cucheck command. It uses the library only through its public headers, and shares its
 * helpers in lib/util. */
#ifndef COMMAND_H
#define COMMAND_H

#include "util/text.h"

enum { EXIT_USAGE = 2 };

/* Each gets the arguments from its own name on. */
int doctor_main(int argc, char **argv);
int dump_main(int argc, char **argv);
int explain_main(int argc, char **argv);
int run_main(int argc, char **argv);
int sweep_main(int argc, char **argv);

/* Prints the help that --help asked for, and returns 0; or points to it, and returns EXIT_USAGE. */
int usage(bool asked_for);

/* "cucheck: ..." on stderr, with control characters escaped. */
PRINTF_LIKE(1) void complain(const char *format, ...);

#endif
