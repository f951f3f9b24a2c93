#include "symbols/symbol_table.h"

/* libdw decodes every symbol for each address, which takes seconds for a stack through PyTorch. */
enum { MANY_SYMBOLS = 20000 };

static Elf_Scn *find_large_table(Elf *elf, GElf_Shdr *header)
{
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, header) && header->sh_type == SHT_SYMTAB &&
            header->sh_size > MANY_SYMBOLS * sizeof(Elf64_Sym))
            return section;
    return NULL;
}

/* From the end, since global symbols come after local ones. */
static const Elf64_Sym *find_function(const Elf_Data *table, uint64_t address)
{
    const Elf64_Sym *const symbols = table->d_buf;
    for (size_t i = table->d_size / sizeof *symbols; i-- > 0;)
        if (address - symbols[i].st_value < symbols[i].st_size &&
            ELF64_ST_TYPE(symbols[i].st_info) == STT_FUNC)
            return &symbols[i];
    return NULL;
}

const char *symbol_at(Dwfl_Module *module, uintptr_t address)
{
    GElf_Addr bias = 0;
    GElf_Shdr header = {0};
    Elf *const elf = dwfl_module_getelf(module, &bias);
    const Elf_Data *const table = elf_getdata(find_large_table(elf, &header), NULL);
    if (table) {
        const Elf64_Sym *const function = find_function(table, address - bias);
        return function ? elf_strptr(elf, header.sh_link, function->st_name) : NULL;
    }
    GElf_Off offset = 0;
    GElf_Sym symbol;
    const char *const name =
        dwfl_module_addrinfo(module, address, &offset, &symbol, NULL, NULL, NULL);
    return name && offset < symbol.st_size ? name : NULL;
}
