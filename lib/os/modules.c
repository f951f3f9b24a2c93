#include "os/modules.h"

#include "os/loader.h"
#include "os/turn.h"
#include "util/text.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/auxv.h>

int visit_modules(int (*visit)(struct dl_phdr_info *module, size_t size, void *data), void *data)
{
    if (module_list_is_frozen())
        return visit_frozen_modules(visit, data);
    hold_off_fork();
    const int result = dl_iterate_phdr(visit, data);
    allow_fork();
    return result;
}

struct round {
    struct census *seen; /* under the lock of the list */
    void (*visit)(const struct dl_phdr_info *module);
    struct census ready;
    size_t position;
};

static int take_census(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)size;
    struct round *const round = data;
    round->ready = (struct census){module->dlpi_adds, module->dlpi_subs, round->ready.count + 1};
    return round->ready.added == round->seen->added;
}

static int visit_if_new(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)size;
    struct round *const round = data;
    if (module->dlpi_subs != round->ready.removed)
        return -1;
    if (round->seen->added >= round->ready.added) /* another thread came first */
        return 1;
    /* The loader adds modules at the end of its list. */
    if (round->ready.count - round->position <= round->ready.added - round->seen->added)
        round->visit(module);
    if (++round->position < round->ready.count)
        return 0;
    *round->seen = round->ready;
    return 1;
}

void visit_new_modules(struct census *seen, void (*visit)(const struct dl_phdr_info *module))
{
    struct round round;
    do {
        round = (struct round){.seen = seen, .visit = visit};
        if (module_list_is_frozen() || visit_modules(take_census, &round))
            return;
        /* A module is listed before it is relocated. This waits for any dlopen under way. */
        Dl_info unused;
        dladdr(seen, &unused);
    } while (visit_modules(visit_if_new, &round) < 0);
}

static char program[PATH_MAX];

static void find_program(void)
{
    /* With no interpreter of its own, the executable is the loader, run as `ld.so PROGRAM`. */
    if (!realpath(getauxval(AT_BASE) ? "/proc/self/exe" : program_invocation_name, program))
        FORMAT(program, "%s", program_invocation_name);
}

struct search {
    uintptr_t address;
    const char *prefix;
    struct placement found;
    size_t count;
};

static int match_address(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)size;
    struct search *const search = data;
    struct placement at = {module->dlpi_name, module->dlpi_addr, UINTPTR_MAX, 0};
    bool holds = false;
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *const segment = &module->dlpi_phdr[i];
        const uintptr_t start = module->dlpi_addr + segment->p_vaddr;
        if (segment->p_type != PT_LOAD)
            continue;
        holds |= search->address - start < segment->p_memsz;
        at.start = start < at.start ? start : at.start;
        at.end = start + segment->p_memsz;
    }
    if (holds)
        search->found = at;
    return holds;
}

struct placement place_address(const void *address)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct search search = {.address = (uintptr_t)address, .found.path = ""};
    if (visit_modules(match_address, &search) && !*search.found.path) {
        pthread_once(&once, find_program);
        search.found.path = program;
    }
    return search.found;
}

static int match_prefix(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)size;
    struct search *const search = data;
    search->found.path = module->dlpi_name;
    return starts_with(file_name_of(module->dlpi_name), search->prefix);
}

const char *find_module(const char *prefix)
{
    struct search search = {.prefix = prefix};
    return visit_modules(match_prefix, &search) ? search.found.path : NULL;
}

static int count_prefix(struct dl_phdr_info *module, size_t size, void *data)
{
    struct search *const search = data;
    search->count += match_prefix(module, size, search) != 0;
    return 0;
}

size_t count_modules(const char *prefix)
{
    struct search search = {.prefix = prefix};
    visit_modules(count_prefix, &search);
    return search.count;
}

void pin_module(const void *address)
{
    struct search search = {.address = (uintptr_t)address};
    if (visit_modules(match_address, &search) && *search.found.path)
        dlopen(search.found.path, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}
