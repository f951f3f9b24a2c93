/* The settings that `cucheck run` passes on in the environment. */
#ifndef UTIL_WATCH_OPTIONS_H
#define UTIL_WATCH_OPTIONS_H

#include "util/choice.h"

#define GUARD_VARIABLE "CUCHECK_GUARD"
#define HANG_VARIABLE "CUCHECK_HANG"
#define FAIL_VARIABLE "CUCHECK_FAIL"
#define LEAKS_VARIABLE "CUCHECK_LEAKS"

enum guard_mode { GUARD_OFF, GUARD_ALIGNED, GUARD_EXACT, GUARD_BEFORE, GUARD_WRONG };

/* `value` may be NULL in both. */
enum guard_mode find_guard_mode(const char *value);

/* A sentence for the end of a clean run in that mode: what only the others find. NULL if the guard
 * was off. */
const char *offer_other_guard_modes(enum guard_mode mode);

/* A number from 0 to a billion, such as 30 or 0.5; or CHOICE_UNSET or CHOICE_WRONG. */
double find_amount(const char *value);

#endif
