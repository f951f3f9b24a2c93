/* Telling the kernels of well-known libraries from a program's own. */
#ifndef FRAMEWORKS_LIBRARY_KERNELS_H
#define FRAMEWORKS_LIBRARY_KERNELS_H

#include <stdbool.h>

/* By its mangled name, and the path of the module that holds its code, which may be empty. */
bool is_library_kernel(const char *symbol, const char *module);

#endif
