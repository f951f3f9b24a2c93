#include "intercept/lookup.h"

#include "intercept/exports.h"
#include "intercept/functions.h"
#include "os/loader.h"

#include <dlfcn.h>
#include <stddef.h>

void *(*next_dlsym)(void *handle, const char *symbol);

/* A program that is not position-independent gives an import the address of its own PLT entry. */
static bool is_definition(void *address)
{
    Dl_info module;
    const ElfW(Sym) *symbol = NULL;
    return address && !(dladdr1(address, &module, (void **)&symbol, RTLD_DL_SYMENT) && symbol &&
                        symbol->st_shndx == SHN_UNDEF);
}

void *look_in(const char *library, const char *symbol)
{
    void *const handle = loader_can_open() ? dlopen(library, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *const found = handle ? next_dlsym(handle, symbol) : NULL;
    if (handle)
        dlclose(handle);
    return found;
}

void *find_definition(const char *symbol)
{
    void *found = next_dlsym(RTLD_DEFAULT, symbol);
    if (!is_definition(found) && library_of_function(symbol))
        found = find_export(library_of_function(symbol), symbol).address;
    else if (!is_definition(found))
        found = find_driver_function(symbol, 0) ? find_export(DRIVER_FILE, symbol).address
                                                : next_dlsym(RTLD_NEXT, symbol);
    dlerror();
    return found;
}

void prepare_lookups(void)
{
    if (next_dlsym)
        return;
    next_dlsym = dlsym;
    next_dlsym = __extension__(__typeof__(next_dlsym)) find_definition("dlsym");
}
