/* Rewriting what the loaded modules import, whether through the PLT or not. */
#ifndef INTERCEPT_IMPORTS_H
#define INTERCEPT_IMPORTS_H

#include <link.h>

/* Returns what the module is to call for `symbol`, or NULL to leave it. `bound` is what it calls
 * now, or NULL if the loader has yet to bind it. Must not call the loader. */
typedef void *import_chooser(const char *symbol, void *bound);

/* For a chooser: `hook`, unless the import is bound to something else than next_NAME, which is then
 * another tool's patch. */
#define REPLACING(name, hook) \
    (!bound || bound == __extension__(void *) next_##name ? __extension__(void *)(hook) : NULL)

/* The loader must have finished relocating the module. */
void redirect_imports(const struct dl_phdr_info *module, import_chooser *choose);

/* The same, and also for the module's calls of functions that it exports itself. */
void redirect_calls(const struct dl_phdr_info *module, import_chooser *choose);

/* The module goes on calling what it does now for `symbol`, and whoever patches that import later
 * finds `slot` in its place. */
void offer_other_slot(const struct dl_phdr_info *module, const char *symbol, void **slot);

#endif
