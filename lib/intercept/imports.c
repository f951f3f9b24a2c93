#include "intercept/imports.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

// NOLINTBEGIN(performance-no-int-to-ptr): the loader's tables hold addresses as integers

static const Elf64_Phdr *find_segment(const struct dl_phdr_info *module, uint32_t type)
{
    for (int i = 0; i < module->dlpi_phnum; i++)
        if (module->dlpi_phdr[i].p_type == type)
            return &module->dlpi_phdr[i];
    return NULL;
}

static uintptr_t dynamic_value(const struct dl_phdr_info *module, int tag)
{
    const Elf64_Phdr *const segment = find_segment(module, PT_DYNAMIC);
    for (const Elf64_Dyn *entry = segment ? (void *)(module->dlpi_addr + segment->p_vaddr) : NULL;
         entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader has already added the module's address to these, unless the table is read-only. */
static const void *dynamic_table(const struct dl_phdr_info *module, int tag)
{
    const uintptr_t address = dynamic_value(module, tag);
    return (void *)(address && address < module->dlpi_addr ? address + module->dlpi_addr : address);
}

static void overwrite(const struct dl_phdr_info *module, uintptr_t slot, void *replacement)
{
    const uintptr_t page_size = (uintptr_t)sysconf(_SC_PAGESIZE);
    const uintptr_t page = slot - slot % page_size;
    const Elf64_Phdr *const sealed = find_segment(module, PT_GNU_RELRO);
    const uintptr_t start = sealed ? module->dlpi_addr + sealed->p_vaddr : 0;
    /* The loader seals only the pages that the segment fills to their end. */
    const bool is_sealed = sealed && slot >= start && page + page_size <= start + sealed->p_memsz;
    if (is_sealed && mprotect((void *)page, page_size, PROT_READ | PROT_WRITE) != 0)
        return;
    *(void **)slot = replacement;
    if (is_sealed)
        mprotect((void *)page, page_size, PROT_READ);
}

static bool is_in_segment(const struct dl_phdr_info *module, uintptr_t address, uint32_t flag)
{
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const Elf64_Phdr *const segment = &module->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && (segment->p_flags & flag) &&
            address - module->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return true;
    }
    return false;
}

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

/* What a slot is for is none of a sanitizer's business. */
__attribute__((no_sanitize("address", "thread"))) static void
redirect_table(const struct dl_phdr_info *module, const Elf64_Rela *table, size_t first,
               size_t bytes, import_chooser *choose)
{
    const Elf64_Sym *const symbols = dynamic_table(module, DT_SYMTAB);
    const char *const names = dynamic_table(module, DT_STRTAB);
    for (size_t i = first; table && symbols && names && i < bytes / sizeof *table; i++) {
        const Elf64_Sym *const symbol = &symbols[ELF64_R_SYM(table[i].r_info)];
        const uintptr_t slot = module->dlpi_addr + table[i].r_offset;
        bool is_lazy = false;
        if (!stores_an_address(&table[i], &is_lazy) || symbol->st_shndx != SHN_UNDEF ||
            slot % sizeof slot != 0 || !is_in_segment(module, slot, PF_W))
            continue;
        /* A weak import may be NULL. One that is not bound yet leads to the module's own PLT. */
        void *const value = *(void **)slot;
        const bool is_unbound = is_lazy && is_in_segment(module, (uintptr_t)value, PF_X);
        void *const chosen =
            value ? choose(names + symbol->st_name, is_unbound ? NULL : value) : NULL;
        if (chosen && chosen != value)
            overwrite(module, slot, chosen);
    }
}

// NOLINTEND(performance-no-int-to-ptr)

void redirect_imports(const struct dl_phdr_info *module, import_chooser *choose)
{
    if (dynamic_value(module, DT_PLTREL) == DT_RELA)
        redirect_table(module, dynamic_table(module, DT_JMPREL), 0,
                       dynamic_value(module, DT_PLTRELSZ), choose);
    /* The many relocations that name no symbol come first, and are counted. */
    redirect_table(module, dynamic_table(module, DT_RELA), dynamic_value(module, DT_RELACOUNT),
                   dynamic_value(module, DT_RELASZ), choose);
}
