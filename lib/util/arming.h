/* Switching the driver's GPU core dumps on, through the environment: the driver's own function for
 * this needs cuInit, after which the program could neither fork nor choose its devices. */
#ifndef UTIL_ARMING_H
#define UTIL_ARMING_H

#include "util/text.h"

#define DUMP_FILE_VARIABLE "CUDA_COREDUMP_FILE"
#define DUMP_FLAGS_VARIABLE "CUDA_COREDUMP_GENERATION_FLAGS"
#define DUMP_REQUEST_VARIABLE "CUDA_ENABLE_USER_TRIGGERED_COREDUMP"

/* Returns NULL, or why there will be no dumps.
 * Sets `overruled` to NULL, or to a note on a setting of the user's that had to go. */
const char *arm_dumps(const char *pattern, const char **overruled);

/* What a driver that asks for a variable is to see. `release` is as 550, or 0 if unknown. */
const char *fit_to_driver(const char *name, const char *value, int release, bool skips_abort);

bool dumps_are_armed(void);

/* Then a dump is no proof of a fault. */
bool dumps_can_be_requested(void);

/* Adds a path to a pattern for DUMP_FILE_VARIABLE, where % has a meaning. */
void add_to_pattern(struct text *pattern, const char *path);

/* Does the pattern pipe the dump to a command? */
bool is_command(const char *pattern);

/* Why no file can be made beside `path`, as an errno value; or 0. */
int folder_error(const char *path);

const char *temporary_folder(void);

#endif
