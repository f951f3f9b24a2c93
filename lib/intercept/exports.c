#include "intercept/exports.h"

#include "intercept/module_tables.h"
#include "os/modules.h"
#include "util/text.h"

/* DT_GNU_HASH. The buckets follow the filter, and the hash of each symbol follows them. */
struct hash_table {
    uint32_t bucket_count;
    uint32_t first_symbol;
    uint32_t filter_count;
    uint32_t filter_shift;
    uint64_t filter[];
};

static const Elf64_Sym *find_symbol(const struct dl_phdr_info *module, const char *name)
{
    const struct hash_table *const table = dynamic_table(module, DT_GNU_HASH);
    const Elf64_Sym *const symbols = dynamic_table(module, DT_SYMTAB);
    const char *const names = dynamic_table(module, DT_STRTAB);
    if (!table || !symbols || !names || table->bucket_count == 0)
        return NULL;
    const uint32_t *const buckets = (const void *)(table->filter + table->filter_count);
    const uint32_t *const hashes = buckets + table->bucket_count;
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    for (uint32_t i = buckets[hash % table->bucket_count]; i != STN_UNDEF; i++) {
        const int type = ELF64_ST_TYPE(symbols[i].st_info);
        if (symbols[i].st_shndx != SHN_UNDEF && (type == STT_FUNC || type == STT_OBJECT) &&
            strcmp(names + symbols[i].st_name, name) == 0)
            return &symbols[i];
        if (hashes[i - table->first_symbol] & 1U) /* the last of its bucket */
            break;
    }
    return NULL;
}

struct export_search {
    const char *library;
    const char *symbol;
    void *replacement;
    struct export found;
};

static int search_module(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)size;
    struct export_search *const search = data;
    const Elf64_Sym *const symbol = starts_with(file_name_of(module->dlpi_name), search->library)
                                        ? find_symbol(module, search->symbol)
                                        : NULL;
    if (!symbol)
        return 0;
    const char *const names = dynamic_table(module, DT_STRTAB);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader's tables hold addresses as integers
    void *const address = (void *)(module->dlpi_addr + symbol->st_value);
    search->found = (struct export){address, names + symbol->st_name};
    if (search->replacement)
        overwrite_word(module, (uintptr_t)&symbol->st_value,
                       (uintptr_t)search->replacement - module->dlpi_addr);
    return 1;
}

struct export find_export(const char *library, const char *symbol)
{
    struct export_search search = {.library = library, .symbol = symbol};
    visit_modules(search_module, &search);
    return search.found;
}

void redirect_export(const char *library, const char *symbol, void *replacement)
{
    struct export_search search = {library, symbol, replacement, {0}};
    visit_modules(search_module, &search);
}
