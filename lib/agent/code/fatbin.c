#include "agent/code/fatbin.h"

#include "agent/code/decompress.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

static const uint32_t wrapper_magic = 0x466243b1;
static const uint32_t fatbin_magic = 0xba55ed50;

struct wrapper {
    uint32_t magic;
    uint32_t version;
    const unsigned char *fatbin;
};

struct header {
    uint32_t magic;
    uint16_t version;
    uint16_t size;
    uint64_t entries_size;
};

enum { ENTRY_PTX = 1, ENTRY_CUBIN = 2 };
enum { PACKED_LZ4 = 0x2000, PACKED_ZSTD = 0x8000, FOR_ONE_ARCHITECTURE = 0x100000 };

struct entry {
    uint16_t kind;
    uint16_t version;
    uint32_t size;
    uint64_t payload_size;
    uint32_t packed_size;
    uint32_t unused[2];
    uint32_t architecture;
    uint32_t name[2];
    uint64_t flags;
    uint64_t reserved;
    uint64_t unpacked_size;
};

static size_t size_of_cubin(const unsigned char *cubin)
{
    Elf64_Ehdr header;
    memcpy(&header, cubin, sizeof header);
    const size_t sections_end = header.e_shoff + (size_t)header.e_shnum * header.e_shentsize;
    const size_t segments_end = header.e_phoff + (size_t)header.e_phnum * header.e_phentsize;
    return sections_end > segments_end ? sections_end : segments_end;
}

struct image_bytes measure_image(const void *image)
{
    struct wrapper wrapper = {.fatbin = image};
    struct header header;
    const bool is_wrapped = memcmp(image, &wrapper_magic, sizeof wrapper_magic) == 0;
    if (is_wrapped)
        memcpy(&wrapper, image, sizeof wrapper);
    const unsigned char *const start = wrapper.fatbin;
    if (memcmp(start, ELFMAG, SELFMAG) == 0)
        return (struct image_bytes){start, size_of_cubin(start), FORM_CUBIN, is_wrapped};
    if (memcmp(start, &fatbin_magic, sizeof fatbin_magic) != 0)
        return (struct image_bytes){start, strlen((const char *)start) + 1, FORM_PTX, is_wrapped};
    memcpy(&header, start, sizeof header);
    return (struct image_bytes){start, header.size + header.entries_size, FORM_FATBIN, is_wrapped};
}

struct cursor {
    struct image_bytes fatbin;
    size_t next; /* 0 before the first */
    struct entry entry;
    const unsigned char *payload;
};

static bool next_entry(struct cursor *at)
{
    const struct entry *const entry = &at->entry;
    if (!at->next) {
        struct header header;
        memcpy(&header, at->fatbin.start, sizeof header);
        at->next = header.size;
    }
    const size_t rest = at->next < at->fatbin.size ? at->fatbin.size - at->next : 0;
    if (rest < sizeof *entry)
        return false;
    memcpy(&at->entry, at->fatbin.start + at->next, sizeof *entry);
    if (entry->size < sizeof *entry || entry->size > rest ||
        entry->payload_size > rest - entry->size)
        return false;
    at->payload = at->fatbin.start + at->next + entry->size;
    at->next += entry->size + entry->payload_size;
    return true;
}

static struct kernel_code *read_entry(const struct cursor *at, const char *symbol)
{
    const struct entry *const entry = &at->entry;
    if (!(entry->flags & (PACKED_LZ4 | PACKED_ZSTD)))
        return read_kernel_code(at->payload, entry->payload_size, symbol);
    void *const cubin = entry->packed_size <= entry->payload_size
                            ? decompress(entry->flags & PACKED_ZSTD ? ZSTANDARD : LZ4, at->payload,
                                         entry->packed_size, entry->unpacked_size)
                            : NULL;
    struct kernel_code *const code =
        cubin ? read_kernel_code(cubin, entry->unpacked_size, symbol) : NULL;
    free(cubin);
    return code;
}

/* Higher for what the driver prefers; 0 if the GPU cannot use it. */
static unsigned rank_of(const struct entry *entry, unsigned architecture)
{
    enum { ANY_CUBIN = 1 << 16 };
    const bool is_specific = entry->flags & FOR_ONE_ARCHITECTURE;
    const unsigned rank = 2 * entry->architecture + is_specific;
    if (entry->architecture > architecture || (is_specific && entry->architecture != architecture))
        return 0;
    if (entry->kind == ENTRY_CUBIN)
        return entry->architecture / 10 == architecture / 10 ? ANY_CUBIN + rank : 0;
    return entry->kind == ENTRY_PTX ? rank : 0;
}

struct kernel_code *find_code_in_fatbin(struct image_bytes fatbin, int architecture,
                                        const char *symbol)
{
    struct entry best = {0};
    struct kernel_code *code = NULL;
    for (struct cursor at = {.fatbin = fatbin}; next_entry(&at);)
        if (rank_of(&at.entry, (unsigned)architecture) > rank_of(&best, (unsigned)architecture))
            best = at.entry;
    for (struct cursor at = {.fatbin = fatbin}; best.kind && !code && next_entry(&at);)
        if (at.entry.kind == ENTRY_CUBIN && at.entry.architecture == best.architecture &&
            !((at.entry.flags ^ best.flags) & FOR_ONE_ARCHITECTURE))
            code = read_entry(&at, symbol);
    return code;
}
