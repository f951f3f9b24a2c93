/* The cache has a folder for each build: NAME.cubin and NAME.ttir for a kernel, and a library for
 * its launcher. That library is in the launch's stack, and so shows where the cache is. */
#include "diagnose/gather/triton.h"

#include "dump/module.h"
#include "os/whole_file.h"

#include <dirent.h>
#include <stdlib.h>

struct search {
    const struct record *record;
    struct dump_facts *facts;
    char cache[PATH_MAX];
};

static bool find_cache(const struct run *run, void *data)
{
    struct search *const search = data;
    if (run->kernel_hash != search->facts->snapshot->kernel_hash)
        return true;
    const struct saved_stack stack =
        site_in(search->record, run->node_site ? run->node_site : run->site);
    const struct saved_frames *const frames = frames_of(&stack);
    if (!frames->count || frames->each[0].function || !frames->each[0].file)
        return false;
    const struct saved_module *const launcher = in_store(stack.store, frames->each[0].file);
    const char *const name = file_name_of(launcher->path);
    if (starts_with(name, "__triton_launcher") || starts_with(name, "cuda_utils"))
        FORMAT(search->cache, "%.*s..", (int)(name - launcher->path), launcher->path);
    return false;
}

/* "f32", "bf16", "f8E4M3FN"; an i1 takes a byte. */
static unsigned char size_of_type(const char *type)
{
    const size_t letters = strspn(type, "bfiu");
    return letters ? (unsigned char)((strtoul(type + letters, NULL, 10) + 7) / 8) : 0;
}

/* tt.func public @add(%x: !tt.ptr<f32> {tt.divisibility = 16 : i32} loc(#loc1), %n: i32) */
static void read_element_sizes(const char *module, unsigned char sizes[MAX_PARAMETERS])
{
    static const char pointer[] = ": !tt.ptr<";
    const char *at = strstr(module, "tt.func public @");
    for (size_t i = 0; at && i < MAX_PARAMETERS; i++) {
        at += strcspn(at, "%\n");
        if (*at != '%')
            return;
        at += strcspn(at, ":\n");
        if (starts_with(at, pointer))
            sizes[i] = size_of_type(at + strlen(pointer));
        else if (starts_with(at, ": !"))
            return; /* a descriptor, which may become several parameters */
    }
}

static struct whole_file read_build(const struct search *search, const char *folder,
                                    const char *suffix)
{
    char path[PATH_MAX];
    return read_whole_file(
        FORMAT(path, "%s/%s/%s.%s", search->cache, folder, search->facts->kernel, suffix));
}

static void search_cache(Elf *elf, const struct device_code *code, void *data)
{
    struct search *const search = data;
    const unsigned char *const bytes =
        code->kernel_size ? code_bytes(elf, code, code->kernel_start, code->kernel_size) : NULL;
    DIR *const cache = bytes ? opendir(search->cache) : NULL;
    bool is_found = false;
    for (const struct dirent *folder; cache && !is_found && (folder = readdir(cache));) {
        const struct whole_file cubin = read_build(search, folder->d_name, "cubin");
        is_found = cubin.text && memmem(cubin.text, cubin.size, bytes, code->kernel_size);
        free(cubin.text);
        char *const module = is_found ? read_build(search, folder->d_name, "ttir").text : NULL;
        if (module)
            read_element_sizes(module, search->facts->element_sizes);
        free(module);
    }
    if (cache)
        closedir(cache);
}

void gather_from_triton(struct dump *dump, struct dump_facts *facts)
{
    struct search search = {dump->record, facts, ""};
    if (dump->record && facts->snapshot)
        visit_runs(dump->record, find_cache, &search);
    if (*search.cache)
        visit_module_at(&dump->core, dump->fault.pc, search_cache, &search);
}
