/* Reads a cubin's ELF structures, none of which is trusted. */
#ifndef SIMULATOR_CUBIN_H
#define SIMULATOR_CUBIN_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>

struct bytes {
    const unsigned char *start;
    size_t size;
};

struct cubin {
    struct bytes file;
    struct bytes headers; /* of the sections */
    size_t section_count;
    struct bytes section_names;
    struct bytes symbols;
    struct bytes symbol_names;
    unsigned sm;
};

/* A section that is missing or damaged has type SHT_NULL and no bytes. */
struct cubin_section {
    uint32_t type;
    uint32_t owner; /* the section that it describes */
    const char *name;
    struct bytes bytes;
};

struct cubin_symbol {
    const char *name;
    uint32_t section;
    uint64_t value;
    bool is_function;
    bool is_managed;
};

struct relocation {
    uint64_t offset;
    struct cubin_symbol symbol;
    int64_t addend;
};

bool open_cubin(struct cubin *cubin, const void *start, size_t size);
struct cubin_section cubin_section(const struct cubin *cubin, size_t index);

/* The index of the section with that function's code at its start, or 0. */
size_t find_cubin_function(const struct cubin *cubin, const char *name);

/* False past the last one, and for a section of another type. */
bool read_relocation(const struct cubin *cubin, const struct cubin_section *section, size_t index,
                     struct relocation *relocation);

/* The value of the first attribute with that name in an .nv.info section, or no bytes. */
struct bytes find_attribute(struct bytes info, unsigned name);

/* Zero past the end. */
uint32_t word_in(struct bytes bytes, size_t index);

#endif
