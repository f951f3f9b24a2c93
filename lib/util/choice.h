/* The value of a setting, in any letter case and with any spaces around it. */
#ifndef UTIL_CHOICE_H
#define UTIL_CHOICE_H

#include <stddef.h>

enum { CHOICE_UNSET = -1, CHOICE_WRONG = -2 };

/* The index of `value` among `words`, or one of the above. `value` may be NULL. */
int find_choice(const char *value, const char *const *words, size_t count);

/* 1 for on and 0 for off, or one of the above. */
int find_switch(const char *value);

#endif
