/* The checks that --strict and CUCHECK_STRICT choose from. */
#ifndef UTIL_STRICT_CHECKS_H
#define UTIL_STRICT_CHECKS_H

#include "util/watch_options.h"

#include <stdbool.h>

#define STRICT_VARIABLE "CUCHECK_STRICT"

enum strict_check {
    STRICT_CALLS = 1 << 0,
    STRICT_GUARD = 1 << 1,
    STRICT_ORDER = 1 << 2,
    STRICT_UNWRITTEN = 1 << 3
};

enum { STRICT_PROBLEM_SIZE = 256 };

/* `list` has names of checks between commas or spaces, or is 1 for all and 0 or NULL for none.
 * Returns false, and says why in `problem`, if it has anything else. */
bool parse_strict_checks(const char *list, unsigned *checks, char problem[STRICT_PROBLEM_SIZE]);

/* Those checks turn the guard on, unless its own setting has chosen a mode. */
static inline enum guard_mode guard_mode_under(unsigned checks, enum guard_mode chosen)
{
    return chosen == GUARD_OFF && (checks & STRICT_GUARD) ? GUARD_ALIGNED : chosen;
}

#endif
