#ifndef SYMBOLS_SYMBOL_TABLE_H
#define SYMBOLS_SYMBOL_TABLE_H

#include <elfutils/libdwfl.h>

/* The symbol that covers the address, or NULL. */
const char *symbol_at(Dwfl_Module *module, uintptr_t address);

#endif
