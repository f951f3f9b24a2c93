#include "dump/core_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char cut_short[] = "it is cut short";
static const char damaged[] = "its tables are damaged";

static bool refuse(struct core_file *core, const char *problem)
{
    if (!core->problem)
        core->problem = problem;
    return false;
}

static bool holds(const struct core_file *core, uint64_t offset, uint64_t size)
{
    return offset <= core->size && size <= core->size - offset;
}

bool core_spend(struct core_file *core, uint64_t bytes)
{
    if (core->problem || bytes > core->allowance)
        return refuse(core, damaged);
    core->allowance -= bytes;
    return true;
}

bool core_read(struct core_file *core, uint64_t offset, void *buffer, size_t size)
{
    if (!holds(core, offset, size))
        return refuse(core, cut_short);
    if (!core_spend(core, size))
        return false;
    const ssize_t count = pread(core->descriptor, buffer, size, (off_t)offset);
    return count == (ssize_t)size || refuse(core, count < 0 ? strerror(errno) : cut_short);
}

static bool read_header(struct core_file *core)
{
    Elf64_Ehdr header;
    if (!core_read(core, 0, header.e_ident, core->size < SELFMAG ? 1 : SELFMAG))
        return false;
    if (core->size < SELFMAG || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return refuse(core, "it is not an ELF file");
    if (!core_read(core, 0, &header, sizeof header))
        return false;
    if (header.e_type != ET_CORE || header.e_machine != EM_CUDA)
        return refuse(core, header.e_type == ET_CORE ? "it is a host core dump, which is for gdb"
                                                     : "it is an ELF file of another kind");
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_shentsize != sizeof(Elf64_Shdr))
        return refuse(core, damaged);

    /* The first section holds a count too large for the header. */
    Elf64_Shdr first;
    if (header.e_shoff == 0 || !core_read(core, header.e_shoff, &first, sizeof first))
        return refuse(core, cut_short);
    core->table_offset = header.e_shoff;
    core->section_count = header.e_shnum ? header.e_shnum : first.sh_size;
    return core->section_count <= (core->size - header.e_shoff) / sizeof first ||
           refuse(core, cut_short);
}

bool core_open(struct core_file *core, const char *path)
{
    const uint64_t passes = 32;
    struct stat status;
    *core = (struct core_file){.descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    if (core->descriptor < 0 || fstat(core->descriptor, &status) != 0)
        return refuse(core, strerror(errno));
    if (!S_ISREG(status.st_mode))
        return refuse(core, "it is not a regular file");
    if (status.st_size == 0)
        return refuse(core, "it is empty");
    core->size = (uint64_t)status.st_size;
    core->allowance = passes * core->size;
    core->modified_us = status.st_mtim.tv_sec * 1000000LL + status.st_mtim.tv_nsec / 1000;
    return read_header(core);
}

void core_close(struct core_file *core)
{
    if (core->descriptor >= 0)
        close(core->descriptor);
}

static bool check_extent(struct core_file *core, const Elf64_Shdr *section)
{
    return holds(core, section->sh_offset, section->sh_size) || refuse(core, cut_short);
}

bool core_section(struct core_file *core, size_t index, uint32_t type, Elf64_Shdr *section)
{
    if (index >= core->section_count ||
        !core_read(core, core->table_offset + index * sizeof *section, section, sizeof *section) ||
        section->sh_type != type)
        return refuse(core, damaged);
    return check_extent(core, section);
}

bool core_next(struct core_file *core, uint32_t type, size_t *index, Elf64_Shdr *section)
{
    while (++*index < core->section_count && !core->problem) {
        if (*index - core->cached_first >= core->cached_count) {
            const size_t left = core->section_count - *index;
            core->cached_first = *index;
            core->cached_count = left < CACHED_SECTIONS ? left : CACHED_SECTIONS;
            if (!core_read(core, core->table_offset + *index * sizeof *section, core->cached,
                           core->cached_count * sizeof *section))
                return false;
        }
        *section = core->cached[*index - core->cached_first];
        if (section->sh_type == type)
            return check_extent(core, section);
    }
    return false;
}

size_t core_child(struct core_file *core, uint32_t type, size_t parent, size_t entry,
                  Elf64_Shdr *section)
{
    for (size_t index = 0; core_next(core, type, &index, section);)
        if (section->sh_link == parent && section->sh_info == entry)
            return index;
    return 0;
}

bool core_entry(struct core_file *core, const Elf64_Shdr *table, size_t index, void *entry,
                size_t size)
{
    memset(entry, 0, size);
    return table->sh_entsize && index < table->sh_size / table->sh_entsize &&
           core_read(core, table->sh_offset + index * table->sh_entsize, entry,
                     size < table->sh_entsize ? size : table->sh_entsize);
}
