/* Telling the kernels of well-known libraries from a program's own. */
#ifndef FRAMEWORKS_LIBRARY_KERNELS_H
#define FRAMEWORKS_LIBRARY_KERNELS_H

#include <stdbool.h>

/* By its mangled name. */
bool is_library_kernel(const char *symbol);

#endif
