#include "symbols/debug_files.h"

#include "util/text.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

static Elf *map_file(const char *path)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return NULL;
    Elf *elf = elf_begin(file, ELF_C_READ_MMAP_PRIVATE, NULL);
    if (elf && (elf_kind(elf) != ELF_K_ELF || elf_cntl(elf, ELF_C_FDREAD) != 0)) {
        elf_end(elf);
        elf = NULL;
    }
    close(file);
    return elf;
}

static Elf *map_by_build_id(const unsigned char *id, ssize_t length)
{
    char path[256];
    struct text text = text_in(path, sizeof path);
    text_add(&text, "/usr/lib/debug/.build-id/");
    for (ssize_t i = 0; i < length; i++)
        text_printf(&text, "%02x%s", id[i], i == 0 ? "/" : "");
    text_add(&text, ".debug");
    return length > 1 ? map_file(path) : NULL;
}

/* A separate debug file has the module's headers and symbols too, so it can take its place. */
static int find_elf(Dwfl_Module *module, void **data, const char *path, Dwarf_Addr base,
                    char **file_name, Elf **elf)
{
    (void)module, (void)data, (void)base, (void)file_name;
    const void *id = NULL;
    *elf = path[0] == '/' ? map_file(path) : NULL;
    const ssize_t length = *elf ? dwelf_elf_gnu_build_id(*elf, &id) : 0;
    Elf *const separate = map_by_build_id(id, length);
    if (separate) {
        elf_end(*elf);
        *elf = separate;
    }
    return -1;
}

static int find_no_more(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                        const char *path, const char *link, GElf_Word checksum, char **file_name)
{
    (void)module, (void)data, (void)name, (void)base;
    (void)path, (void)link, (void)checksum, (void)file_name;
    return -1;
}

const Dwfl_Callbacks mapped_files = {.find_elf = find_elf, .find_debuginfo = find_no_more};

/* The shared file is never freed: libdw does not say when it drops a module. */
static void attach_shared_file(Dwfl_Module *module, Dwarf *dwarf)
{
    const char *name = NULL;
    const void *id = NULL;
    const ssize_t length = dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &id);
    if (length <= 0)
        return;
    const char *const path = dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
    const int folder_length = name[0] == '/' ? 0 : (int)(file_name_of(path) - path);
    char beside[PATH_MAX];
    Elf *elf = map_by_build_id(id, length);
    if (!elf)
        elf = map_file(FORMAT(beside, "%.*s%s", folder_length, path, name));
    if (elf)
        dwarf_setalt(dwarf, dwarf_begin_elf(elf, DWARF_C_READ, NULL));
}

Dwarf *module_dwarf(Dwfl_Module *module, Dwarf_Addr *bias)
{
    void **prepared = NULL;
    Dwarf *const dwarf = dwfl_module_getdwarf(module, bias);
    dwfl_module_info(module, &prepared, NULL, NULL, NULL, NULL, NULL, NULL);
    if (dwarf && !*prepared) {
        *prepared = dwarf;
        attach_shared_file(module, dwarf);
    }
    return dwarf;
}
