/* The program and the libraries that are loaded. Nothing here touches dlerror. */
#ifndef OS_MODULES_H
#define OS_MODULES_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

/* dl_iterate_phdr, made safe against a fork on another thread, and safe in any child. */
int visit_modules(int (*visit)(struct dl_phdr_info *module, size_t size, void *data), void *data);

/* How far a visitor has come. Zero-initialise it. */
struct census {
    unsigned long long added;
    unsigned long long removed;
    size_t count;
};

/* Visits the modules that were loaded since the last call with that census, once the loader has
 * relocated them. `visit` must not call the loader. */
void visit_new_modules(struct census *seen, void (*visit)(const struct dl_phdr_info *module));

struct placement {
    const char *path; /* as the loader has it, and the real one for the program; "" if none */
    uintptr_t bias;
    uintptr_t start;
    uintptr_t end;
};

/* The module that holds `address`. The path lasts while it is loaded. */
struct placement place_address(const void *address);

/* The path of a loaded module whose file's name starts with `prefix`, or NULL. */
const char *find_module(const char *prefix);
size_t count_modules(const char *prefix);

/* Keeps the module that holds `address` loaded after dlclose. This one calls the loader. */
void pin_module(const void *address);

#endif
