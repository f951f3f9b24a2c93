/* The agent is loaded into every program, and so does without libelf. */
#include "intercept/local_symbols.h"

#include "intercept/event.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* NULL unless the file has all of them. */
static const void *entries_at(const struct whole_file *file, uint64_t offset, uint64_t count,
                              size_t size)
{
    return offset <= file->size && count <= (file->size - offset) / size && offset % size % 8 == 0
               ? file->text + offset
               : NULL;
}

static bool find_table(struct symbol_file *file, Elf64_Word type)
{
    const Elf64_Ehdr *const header = entries_at(&file->mapped, 0, 1, sizeof *header);
    const Elf64_Shdr *const sections =
        header ? entries_at(&file->mapped, header->e_shoff, header->e_shnum, sizeof *sections)
               : NULL;
    for (size_t i = 0; sections && i < header->e_shnum && !file->table; i++) {
        if (sections[i].sh_type == type && sections[i].sh_link < header->e_shnum) {
            file->table = &sections[i];
            file->names = &sections[sections[i].sh_link];
        }
    }
    return file->table != NULL;
}

static const Elf64_Sym *symbols_of(const struct symbol_file *file, size_t *count)
{
    const size_t wanted = file->table ? file->table->sh_size / sizeof(Elf64_Sym) : 0;
    const Elf64_Sym *const symbols =
        wanted ? entries_at(&file->mapped, file->table->sh_offset, wanted, sizeof *symbols) : NULL;
    *count = symbols ? wanted : 0;
    return symbols;
}

/* NULL unless it is a function that the file defines. */
static const char *function_name(const struct symbol_file *file, const Elf64_Sym *symbol)
{
    const uint64_t offset = file->names->sh_offset + symbol->st_name;
    const char *const name =
        ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF
            ? entries_at(&file->mapped, offset, 1, 1)
            : NULL;
    return name && memchr(name, '\0', file->mapped.size - offset) ? name : NULL;
}

void *find_named_function(const struct symbol_file *file, const char *symbol)
{
    size_t count = 0;
    const Elf64_Sym *const symbols = symbols_of(file, &count);
    for (size_t i = 0; i < count; i++) {
        const char *const name = function_name(file, &symbols[i]);
        if (name && strcmp(name, symbol) == 0)
            return as_pointer(file->module.bias + symbols[i].st_value);
    }
    return NULL;
}

const char *name_function_at(const struct symbol_file *file, const void *address)
{
    size_t count = 0;
    const Elf64_Sym *const symbols = symbols_of(file, &count);
    const uintptr_t offset = (uintptr_t)address - file->module.bias;
    for (size_t i = 0; i < count; i++)
        if (offset - symbols[i].st_value < symbols[i].st_size && function_name(file, &symbols[i]))
            return function_name(file, &symbols[i]);
    return NULL;
}

static struct whole_file map_file(const char *path)
{
    struct stat status;
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return (struct whole_file){0};
    char *const bytes =
        fstat(descriptor, &status) == 0
            ? mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0)
            : MAP_FAILED;
    close(descriptor);
    return bytes == MAP_FAILED ? (struct whole_file){0}
                               : (struct whole_file){.text = bytes, .size = (size_t)status.st_size};
}

struct symbol_file open_symbol_file(struct placement module)
{
    const size_t header_size = 1024; /* the layout and the build id lie within it */
    struct symbol_file file = {.module = module, .mapped = map_file(module.path)};
    const bool is_loaded_one = file.mapped.size >= header_size &&
                               memcmp(file.mapped.text, as_pointer(module.start), header_size) == 0;
    if (is_loaded_one && !find_table(&file, SHT_SYMTAB))
        find_table(&file, SHT_DYNSYM);
    return file;
}

void close_symbol_file(const struct symbol_file *file)
{
    if (file->mapped.text)
        munmap(file->mapped.text, file->mapped.size);
}

void find_local_functions(const struct dl_phdr_info *module, size_t count,
                          const char *const symbols[], uintptr_t addresses[])
{
    struct symbol_file file = {.module.bias = module->dlpi_addr,
                               .mapped = map_file(module->dlpi_name)};
    find_table(&file, SHT_SYMTAB);
    for (size_t i = 0; i < count; i++)
        addresses[i] = (uintptr_t)find_named_function(&file, symbols[i]);
    close_symbol_file(&file);
}
