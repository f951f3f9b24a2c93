/* Switching the driver's GPU core dumps on, through the environment: the driver's own function for
 * this needs cuInit, after which the program could neither fork nor choose its devices.
 * `cucheck run` links this file too. */
#ifndef UTIL_ARMING_H
#define UTIL_ARMING_H

#define DUMP_FILE_VARIABLE "CUDA_COREDUMP_FILE"

/* Returns NULL, or why there will be no dumps.
 * Sets `overruled` to NULL, or to a note on a setting of the user's that had to go. */
const char *arm_dumps(const char *pattern, const char **overruled);

const char *temporary_folder(void);

#endif
