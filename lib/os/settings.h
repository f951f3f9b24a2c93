/* The environment. All of it is ignored in setuid programs. */
#ifndef OS_SETTINGS_H
#define OS_SETTINGS_H

#include "util/strict_checks.h"
#include "util/watch_options.h"

#include <cucheck/report.h>

#include <stdbool.h>

struct settings {
    cucheck_format format;
    bool abort;
    bool backtrace;
    bool fold;
};

/* Read at the first call. */
const struct settings *settings(void);

/* Reads an on/off variable. A wrong value gets a warning, and `fallback`. */
bool read_switch(const char *name, bool fallback);

/* CUCHECK_GUARD; and CUCHECK_HANG, in seconds or 0. A wrong value gets one warning, and is off. */
enum guard_mode read_guard_mode(void);
double read_hang_limit(void);

/* CUCHECK_STRICT, as bits of enum strict_check. A wrong value ends the process, since its tests
 * would otherwise pass unchecked. */
unsigned read_strict_checks(void);

/* CUCHECK_LEAKS. A wrong value gets one warning. */
bool wants_leak_check(void);

void warn_about_setting(const char *name, const char *value, const char *problem);

/* NULL if unset. */
const char *environment(const char *name);
bool set_environment(const char *name, const char *value);

#endif
