#include "intercept/imports.h"

#include "intercept/module_tables.h"

#include <string.h>

// NOLINTBEGIN(performance-no-int-to-ptr): the loader's tables hold addresses as integers

static bool stores_an_address(const Elf64_Rela *relocation, bool *is_lazy)
{
#ifdef __aarch64__
    enum { CALL = R_AARCH64_JUMP_SLOT, ADDRESS = R_AARCH64_GLOB_DAT, DATA = R_AARCH64_ABS64 };
#else
    enum { CALL = R_X86_64_JUMP_SLOT, ADDRESS = R_X86_64_GLOB_DAT, DATA = R_X86_64_64 };
#endif
    const uint64_t type = ELF64_R_TYPE(relocation->r_info);
    *is_lazy = type == CALL;
    return (type == CALL || type == ADDRESS || type == DATA) && relocation->r_addend == 0;
}

struct import {
    const Elf64_Rela *relocation;
    const char *name;
    void *value;
    bool is_bound;
    bool is_own; /* the module exports it too */
};
typedef void import_visitor(const struct dl_phdr_info *module, const struct import *import,
                            const void *data);

/* What a slot is for is none of a sanitizer's business. */
__attribute__((no_sanitize("address", "thread"))) static void
visit_table(const struct dl_phdr_info *module, const Elf64_Rela *table, size_t first, size_t bytes,
            import_visitor *visit, const void *data)
{
    const Elf64_Sym *const symbols = dynamic_table(module, DT_SYMTAB);
    const char *const names = dynamic_table(module, DT_STRTAB);
    for (size_t i = first; table && symbols && names && i < bytes / sizeof *table; i++) {
        const Elf64_Sym *const symbol = &symbols[ELF64_R_SYM(table[i].r_info)];
        const uintptr_t slot = module->dlpi_addr + table[i].r_offset;
        bool is_lazy = false;
        if (!stores_an_address(&table[i], &is_lazy) || slot % sizeof slot != 0 ||
            !is_in_segment(module, slot, PF_W))
            continue;
        /* A weak import may be NULL. One that is not bound yet leads to the module's own PLT. */
        void *const value = *(void **)slot;
        const bool is_bound = !is_lazy || !is_in_segment(module, (uintptr_t)value, PF_X);
        if (value)
            visit(module,
                  &(struct import){&table[i], names + symbol->st_name, value, is_bound,
                                   symbol->st_shndx != SHN_UNDEF},
                  data);
    }
}

// NOLINTEND(performance-no-int-to-ptr)

static void visit_imports(const struct dl_phdr_info *module, import_visitor *visit,
                          const void *data)
{
    if (dynamic_value(module, DT_PLTREL) == DT_RELA)
        visit_table(module, dynamic_table(module, DT_JMPREL), 0, dynamic_value(module, DT_PLTRELSZ),
                    visit, data);
    /* The many relocations that name no symbol come first, and are counted. */
    visit_table(module, dynamic_table(module, DT_RELA), dynamic_value(module, DT_RELACOUNT),
                dynamic_value(module, DT_RELASZ), visit, data);
}

static void redirect(const struct dl_phdr_info *module, const struct import *import,
                     const void *data)
{
    import_chooser *const *const choose = data;
    void *const chosen = (*choose)(import->name, import->is_bound ? import->value : NULL);
    if (chosen && chosen != import->value)
        overwrite_word(module, module->dlpi_addr + import->relocation->r_offset, (uintptr_t)chosen);
}

static void redirect_unless_own(const struct dl_phdr_info *module, const struct import *import,
                                const void *data)
{
    if (!import->is_own)
        redirect(module, import, data);
}

void redirect_imports(const struct dl_phdr_info *module, import_chooser *choose)
{
    visit_imports(module, redirect_unless_own, &choose);
}

void redirect_calls(const struct dl_phdr_info *module, import_chooser *choose)
{
    visit_imports(module, redirect, &choose);
}

struct stand_in {
    const char *symbol;
    void **slot;
};

static void list_stand_in(const struct dl_phdr_info *module, const struct import *import,
                          const void *data)
{
    const struct stand_in *const stand_in = data;
    if (import->is_bound && !import->is_own && strcmp(import->name, stand_in->symbol) == 0)
        overwrite_word(module, (uintptr_t)&import->relocation->r_offset,
                       (uintptr_t)stand_in->slot - module->dlpi_addr);
}

void offer_other_slot(const struct dl_phdr_info *module, const char *symbol, void **slot)
{
    visit_imports(module, list_stand_in, &(struct stand_in){symbol, slot});
}
