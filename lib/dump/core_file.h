/* A dump's sections, streamed. libelf reads the modules inside, but not this outer file: it keeps
 * a record per section, and a full GPU has 800,000 sections even in a lightweight dump. */
#ifndef DUMP_CORE_FILE_H
#define DUMP_CORE_FILE_H

#include "dump/format.h"

#include <stdbool.h>
#include <stddef.h>

enum { CACHED_SECTIONS = 256 };

struct core_file {
    int descriptor;
    uint64_t size;
    long long modified_us;
    uint64_t table_offset;
    size_t section_count;
    uint64_t allowance;  /* bytes left to read: tables that overlap must not take quadratic time */
    const char *problem; /* the first thing found wrong; reads fail from then on */
    size_t cached_first;
    size_t cached_count;
    Elf64_Shdr cached[CACHED_SECTIONS];
};

bool core_open(struct core_file *core, const char *path);
void core_close(struct core_file *core);

/* Section `index`, which must be of `type`. */
bool core_section(struct core_file *core, size_t index, uint32_t type, Elf64_Shdr *section);

/* The next section of `type` after `*index`; start from 0. */
bool core_next(struct core_file *core, uint32_t type, size_t *index, Elf64_Shdr *section);

/* The table of `type` that belongs to `entry` of the table `parent`; returns its index, or 0. */
size_t core_child(struct core_file *core, uint32_t type, size_t parent, size_t entry,
                  Elf64_Shdr *section);

/* False past the table's end. Members that an older driver did not write are zero. */
bool core_entry(struct core_file *core, const Elf64_Shdr *table, size_t index, void *entry,
                size_t size);

bool core_read(struct core_file *core, uint64_t offset, void *buffer, size_t size);
bool core_spend(struct core_file *core, uint64_t bytes);

#endif
