/* The functions that a loaded library does not export, by the symbol table in its file. */
#ifndef INTERCEPT_LOCAL_SYMBOLS_H
#define INTERCEPT_LOCAL_SYMBOLS_H

#include "os/modules.h"
#include "os/whole_file.h"

#include <link.h>
#include <stddef.h>
#include <stdint.h>

/* Sets each one's address, or 0 if the file is stripped or has no such function. */
void find_local_functions(const struct dl_phdr_info *module, size_t count,
                          const char *const symbols[], uintptr_t addresses[]);

/* For several questions. Of a stripped file, it has the exported functions; of one that has been
 * replaced since it was loaded, none. */
struct symbol_file {
    struct placement module;
    struct whole_file mapped;
    const Elf64_Shdr *table; /* or NULL */
    const Elf64_Shdr *names;
};
struct symbol_file open_symbol_file(struct placement module);
void close_symbol_file(const struct symbol_file *file);

/* These two return NULL if there is none. The name lasts while the file is open. */
void *find_named_function(const struct symbol_file *file, const char *symbol);
const char *name_function_at(const struct symbol_file *file, const void *address);

#endif
