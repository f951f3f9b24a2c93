/* The agent is loaded into every program, and so does without libelf. */
#include "intercept/local_symbols.h"

#include "os/whole_file.h"

#include <stdlib.h>
#include <string.h>

/* NULL unless the file has all of them. */
static const void *entries_at(const struct whole_file *file, uint64_t offset, uint64_t count,
                              size_t size)
{
    return offset <= file->size && count <= (file->size - offset) / size && offset % size % 8 == 0
               ? file->text + offset
               : NULL;
}

static uintptr_t find_in_table(const struct whole_file *file, const Elf64_Shdr *table,
                               const Elf64_Shdr *names, const char *symbol)
{
    const size_t count = table->sh_size / sizeof(Elf64_Sym);
    const Elf64_Sym *const entries = entries_at(file, table->sh_offset, count, sizeof *entries);
    for (size_t i = 0; entries && i < count; i++) {
        const char *const name = entries_at(file, names->sh_offset + entries[i].st_name, 1, 1);
        if (name && ELF64_ST_TYPE(entries[i].st_info) == STT_FUNC && strcmp(name, symbol) == 0)
            return entries[i].st_value;
    }
    return 0;
}

static uintptr_t find_in_file(const struct whole_file *file, const char *symbol)
{
    const Elf64_Ehdr *const header = entries_at(file, 0, 1, sizeof *header);
    const Elf64_Shdr *const sections =
        header ? entries_at(file, header->e_shoff, header->e_shnum, sizeof *sections) : NULL;
    for (size_t i = 0; sections && i < header->e_shnum; i++)
        if (sections[i].sh_type == SHT_SYMTAB && sections[i].sh_link < header->e_shnum)
            return find_in_table(file, &sections[i], &sections[sections[i].sh_link], symbol);
    return 0;
}

void find_local_functions(const struct dl_phdr_info *module, size_t count,
                          const char *const symbols[], uintptr_t addresses[])
{
    const struct whole_file file = read_whole_file(module->dlpi_name);
    for (size_t i = 0; i < count; i++) {
        const uintptr_t offset = find_in_file(&file, symbols[i]);
        addresses[i] = offset ? module->dlpi_addr + offset : 0;
    }
    free(file.text);
}
