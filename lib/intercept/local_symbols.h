/* The functions that a loaded library does not export, by the symbol table in its file. */
#ifndef INTERCEPT_LOCAL_SYMBOLS_H
#define INTERCEPT_LOCAL_SYMBOLS_H

#include <link.h>
#include <stddef.h>
#include <stdint.h>

/* Sets each one's address, or 0 if the file is stripped or has no such function. */
void find_local_functions(const struct dl_phdr_info *module, size_t count,
                          const char *const symbols[], uintptr_t addresses[]);

#endif
