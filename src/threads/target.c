#include "threads/target.h"

#include "util/text.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { PAGE = 4096, CACHED_PAGES = 509, MAX_SEGMENTS = 32 };

struct mapping {
    uint64_t start;
    uint64_t end;
    const char *path;
    bool starts_file;
    bool is_code;
    bool is_deleted;
};

struct target {
    pid_t thread;
    int memory;
    char *maps;
    struct mapping *mappings;
    size_t mapping_count;
    struct module modules[MAX_MODULES];
    size_t module_count;
    uint64_t cached_at[CACHED_PAGES];
    char pages[CACHED_PAGES][PAGE];
};

static struct mapping parse_mapping(char *line)
{
    static const char deleted[] = " (deleted)";
    struct mapping mapping = {.start = strtoull(line, &line, 16)};
    mapping.end = strtoull(line + 1, &line, 16);
    mapping.is_code = line[3] == 'x';
    mapping.starts_file = strtoull(line + strlen(" rwxp"), &line, 16) == 0;
    line += strcspn(line, "/[");
    const size_t length = strlen(line);
    mapping.is_deleted =
        length > strlen(deleted) && strcmp(line + length - strlen(deleted), deleted) == 0;
    if (mapping.is_deleted)
        line[length - strlen(deleted)] = '\0';
    mapping.path = line;
    return mapping;
}

static bool read_mappings(struct target *target)
{
    char path[64];
    FILE *const file = fopen(FORMAT(path, "/proc/%d/maps", target->thread), "re");
    if (!file)
        return false;
    size_t size = 0;
    const bool has_text = getdelim(&target->maps, &size, '\0', file) > 0;
    fclose(file);
    errno = ESRCH;
    if (!has_text)
        return false;
    size_t lines = 1;
    for (const char *at = target->maps; (at = strchr(at, '\n')); at++)
        lines++;
    target->mappings = calloc(lines, sizeof *target->mappings);
    char *rest = target->maps;
    while (target->mappings && rest && *rest)
        target->mappings[target->mapping_count++] = parse_mapping(strsep(&rest, "\n"));
    return target->mappings != NULL;
}

/* Not process_vm_readv: this file works under filters that forbid that call, and after an exec it
 * gives nothing, rather than the new program's bytes. */
struct target *open_target(pid_t thread)
{
    char path[64];
    struct target *const target = calloc(1, sizeof *target);
    if (!target)
        return NULL;
    target->thread = thread;
    target->memory = open(FORMAT(path, "/proc/%d/mem", thread), O_RDONLY | O_CLOEXEC);
    if (target->memory >= 0 && read_mappings(target))
        return target;
    const int error = errno;
    close_target(target);
    errno = error;
    return NULL;
}

void close_target(struct target *target)
{
    if (!target)
        return;
    if (target->memory >= 0)
        close(target->memory);
    free(target->mappings);
    free(target->maps);
    free(target);
}

pid_t target_thread(const struct target *target)
{
    return target->thread;
}

static int compare_with_mapping(const void *key, const void *element)
{
    const uint64_t address = *(const uint64_t *)key;
    const struct mapping *const mapping = element;
    return (address >= mapping->end) - (address < mapping->start);
}

static const struct mapping *mapping_at(const struct target *target, uint64_t address)
{
    return bsearch(&address, target->mappings, target->mapping_count, sizeof *target->mappings,
                   compare_with_mapping);
}

static bool is_devices(const struct target *target, uint64_t address)
{
    const struct mapping *const mapping = mapping_at(target, address);
    return mapping && starts_with(mapping->path, "/dev/") &&
           !starts_with(mapping->path, "/dev/shm/");
}

size_t read_some(const struct target *target, uint64_t address, void *bytes, size_t size)
{
    if (address < PAGE || address > INT64_MAX / 2 || is_devices(target, address) ||
        is_devices(target, address + size - 1))
        return 0;
    const ssize_t count = pread(target->memory, bytes, size, (off_t)address);
    return count > 0 ? (size_t)count : 0;
}

uint64_t read_word(const struct target *target, uint64_t address)
{
    uint64_t word = 0;
    return read_some(target, address, &word, sizeof word) == sizeof word ? word : 0;
}

bool read_cached(struct target *target, uint64_t address, void *bytes, size_t size)
{
    for (char *to = bytes; size;) {
        const size_t offset = address % PAGE;
        const uint64_t page = address - offset;
        const size_t slot = page / PAGE % CACHED_PAGES;
        if (target->cached_at[slot] != page)
            target->cached_at[slot] =
                read_some(target, page, target->pages[slot], PAGE) == PAGE ? page : 0;
        if (!target->cached_at[slot])
            return false;
        const size_t count = size < PAGE - offset ? size : PAGE - offset;
        to = mempcpy(to, target->pages[slot] + offset, count);
        address += count;
        size -= count;
    }
    return true;
}

uint64_t cached_word(struct target *target, uint64_t address)
{
    uint64_t word = 0;
    return read_cached(target, address, &word, sizeof word) ? word : 0;
}

void forget_pages(struct target *target)
{
    memset(target->cached_at, 0, sizeof target->cached_at);
}

bool is_code(const struct target *target, uint64_t address)
{
    const struct mapping *const mapping = mapping_at(target, address);
    return mapping && mapping->is_code;
}

uint64_t end_of_mapping(const struct target *target, uint64_t address)
{
    const struct mapping *const mapping = mapping_at(target, address);
    return mapping ? mapping->end : 0;
}

/* False unless a module that starts at `first` has code in `code`. */
static bool read_headers(struct target *target, const struct mapping *first,
                         const struct mapping *code, struct module *module)
{
    Elf64_Ehdr header;
    Elf64_Phdr segments[MAX_SEGMENTS] = {0};
    if (!read_cached(target, first->start, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        header.e_phnum > MAX_SEGMENTS ||
        !read_cached(target, first->start + header.e_phoff, segments,
                     header.e_phnum * sizeof *segments))
        return false;
    *module = (struct module){.path = first->path,
                              .has_file = first->path[0] == '/' && !first->is_deleted,
                              .start = first->start};
    bool has_code = false;
    for (const Elf64_Phdr *segment = segments; segment < segments + header.e_phnum; segment++) {
        if (segment->p_type == PT_GNU_EH_FRAME)
            module->unwind_table = module->bias + segment->p_vaddr;
        if (segment->p_type != PT_LOAD)
            continue;
        if (!module->end)
            module->bias = first->start - (segment->p_vaddr - segment->p_offset);
        const uint64_t start = module->bias + segment->p_vaddr;
        module->end = start + segment->p_memsz;
        has_code |= (segment->p_flags & PF_X) && start < code->end && module->end > code->start;
    }
    return has_code;
}

const struct module *module_at(struct target *target, uint64_t address)
{
    for (size_t i = 0; i < target->module_count; i++)
        if (address >= target->modules[i].start && address < target->modules[i].end)
            return &target->modules[i];
    const struct mapping *const code = mapping_at(target, address);
    if (!code || !code->is_code || !*code->path || target->module_count == MAX_MODULES)
        return NULL;
    struct module *const module = &target->modules[target->module_count];
    /* The start of a file may be mapped more than once. */
    for (size_t i = (size_t)(code - target->mappings) + 1; i-- > 0;) {
        const struct mapping *const first = &target->mappings[i];
        if (first->starts_file && strcmp(first->path, code->path) == 0 &&
            read_headers(target, first, code, module) && address < module->end) {
            module->index = target->module_count++;
            return module;
        }
    }
    return NULL;
}

const struct module *module_named(struct target *target, const char *path)
{
    for (size_t i = 0; i < target->mapping_count; i++) {
        const struct mapping *const mapping = &target->mappings[i];
        if (mapping->is_code &&
            (strcmp(mapping->path, path) == 0 || starts_with(file_name_of(mapping->path), path)))
            return module_at(target, mapping->start);
    }
    return NULL;
}
