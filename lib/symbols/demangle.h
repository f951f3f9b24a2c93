#ifndef SYMBOLS_DEMANGLE_H
#define SYMBOLS_DEMANGLE_H

#include <stddef.h>

/* Stores `symbol` as its author wrote it, without compiler suffixes such as ".cold". */
const char *demangle(const char *symbol, char *buffer, size_t size);

#endif
