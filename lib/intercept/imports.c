#include "intercept/imports.h"

#include "os/modules.h"
#include "util/text.h"

#include <link.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

// NOLINTBEGIN(performance-no-int-to-ptr): the loader's tables hold addresses as integers

struct redirection {
    const char *name;
    void *replacement;
};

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

static int redirect_in(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)size;
    const struct redirection *const redirection = data;
    const Elf64_Rela *const imports = dynamic_table(module, DT_JMPREL);
    const Elf64_Sym *const symbols = dynamic_table(module, DT_SYMTAB);
    const char *const names = dynamic_table(module, DT_STRTAB);
    const char *const file = file_name_of(module->dlpi_name);
    if (!imports || !symbols || !names || dynamic_value(module, DT_PLTREL) != DT_RELA ||
        starts_with(file, "libcuda.") || starts_with(file, "libnvidia"))
        return 0;
    const size_t count = dynamic_value(module, DT_PLTRELSZ) / sizeof *imports;
    for (size_t i = 0; i < count; i++)
        if (strcmp(names + symbols[ELF64_R_SYM(imports[i].r_info)].st_name, redirection->name) == 0)
            overwrite(module, module->dlpi_addr + imports[i].r_offset, redirection->replacement);
    return 0;
}

// NOLINTEND(performance-no-int-to-ptr)

void redirect_imports(const char *name, void *replacement)
{
    visit_modules(redirect_in, &(struct redirection){name, replacement});
}
