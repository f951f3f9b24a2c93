#include "simulator/cubin.h"

#include <string.h>

static struct bytes part_of(struct bytes all, uint64_t offset, uint64_t size)
{
    if (!all.start || offset > all.size || size > all.size - offset)
        return (struct bytes){0};
    return (struct bytes){all.start + offset, size};
}

static bool copy_entry(struct bytes table, size_t index, void *entry, size_t size)
{
    if (!table.start || index >= table.size / size)
        return false;
    memcpy(entry, table.start + index * size, size);
    return true;
}

uint32_t word_in(struct bytes bytes, size_t index)
{
    uint32_t word = 0;
    copy_entry(bytes, index, &word, sizeof word);
    return word;
}

/* With a zero at the end of the table, every string in it ends. */
static const char *string_in(struct bytes table, size_t offset)
{
    return offset < table.size && !table.start[table.size - 1] ? (const char *)table.start + offset
                                                               : "";
}

struct cubin_section cubin_section(const struct cubin *cubin, size_t index)
{
    Elf64_Shdr header;
    if (!copy_entry(cubin->headers, index, &header, sizeof header))
        return (struct cubin_section){.name = ""};
    const struct bytes bytes = part_of(cubin->file, header.sh_offset, header.sh_size);
    return (struct cubin_section){bytes.start ? header.sh_type : SHT_NULL, header.sh_info,
                                  string_in(cubin->section_names, header.sh_name), bytes};
}

/* Whether all relocations can be read. One that is missed would pass for a known number. */
static bool find_tables(struct cubin *cubin)
{
    Elf64_Shdr header;
    for (size_t i = 0; copy_entry(cubin->headers, i, &header, sizeof header); i++) {
        const struct bytes bytes = part_of(cubin->file, header.sh_offset, header.sh_size);
        if ((header.sh_type == SHT_REL || header.sh_type == SHT_RELA) && !bytes.start)
            return false;
        if (header.sh_type == SHT_SYMTAB && !cubin->symbols.start) {
            cubin->symbols = bytes;
            cubin->symbol_names = cubin_section(cubin, header.sh_link).bytes;
        }
    }
    return cubin->symbols.start;
}

bool open_cubin(struct cubin *cubin, const void *start, size_t size)
{
    enum { ABI_OF_CUDA_13 = 8 };
    Elf64_Ehdr header;
    *cubin = (struct cubin){.file = {start, size}};
    if (!copy_entry(cubin->file, 0, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        header.e_machine != EM_CUDA || header.e_shentsize != sizeof(Elf64_Shdr) ||
        header.e_ident[EI_ABIVERSION] > ABI_OF_CUDA_13)
        return false;
    cubin->sm =
        header.e_flags >> (header.e_ident[EI_ABIVERSION] == ABI_OF_CUDA_13 ? 8U : 0U) & 255U;
    cubin->section_count = header.e_shnum;
    cubin->headers = part_of(cubin->file, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
    cubin->section_names = cubin_section(cubin, header.e_shstrndx).bytes;
    return find_tables(cubin);
}

static struct cubin_symbol symbol_at(const struct cubin *cubin, size_t index)
{
    enum { MANAGED = 4 };
    Elf64_Sym symbol;
    if (!copy_entry(cubin->symbols, index, &symbol, sizeof symbol))
        return (struct cubin_symbol){.name = ""};
    return (struct cubin_symbol){string_in(cubin->symbol_names, symbol.st_name), symbol.st_shndx,
                                 symbol.st_value, ELF64_ST_TYPE(symbol.st_info) == STT_FUNC,
                                 symbol.st_other & MANAGED};
}

size_t find_cubin_function(const struct cubin *cubin, const char *name)
{
    for (size_t i = 0; i < cubin->symbols.size / sizeof(Elf64_Sym); i++) {
        const struct cubin_symbol symbol = symbol_at(cubin, i);
        if (symbol.is_function && symbol.section && !symbol.value && strcmp(symbol.name, name) == 0)
            return symbol.section;
    }
    return 0;
}

bool read_relocation(const struct cubin *cubin, const struct cubin_section *section, size_t index,
                     struct relocation *relocation)
{
    Elf64_Rela entry = {0};
    const size_t size = section->type == SHT_REL ? sizeof(Elf64_Rel) : sizeof entry;
    if ((section->type != SHT_REL && section->type != SHT_RELA) ||
        !copy_entry(section->bytes, index, &entry, size))
        return false;
    *relocation = (struct relocation){entry.r_offset, symbol_at(cubin, ELF64_R_SYM(entry.r_info)),
                                      entry.r_addend};
    return true;
}

struct bytes find_attribute(struct bytes info, unsigned name)
{
    /* Each starts with a format, a name and 16 bits, which in one format count the bytes after. */
    enum { HEADER_SIZE = 4, FORMAT_SIZED = 4 };
    for (size_t at = 0; at + HEADER_SIZE <= info.size;) {
        const unsigned char *const header = info.start + at;
        const size_t size = header[0] == FORMAT_SIZED ? header[2] | (size_t)header[3] << 8U : 0;
        if (header[1] == name)
            return part_of(info, at + HEADER_SIZE, size);
        at += HEADER_SIZE + size;
    }
    return (struct bytes){0};
}
