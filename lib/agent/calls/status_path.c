#include "agent/calls/status_path.h"

#include "intercept/event.h"
#include "intercept/local_symbols.h"
#include "os/lock.h"
#include "util/hash.h"
#include "util/text.h"

#include <ctype.h>

enum { KEPT_PATHS = 256 };

/* A loop may fail millions of times, and a symbol table is slow to search. */
DEFINE_LOCK(paths)
static struct kept_path {
    uint32_t site;
    struct status_path path;
} kept_paths[KEPT_PATHS];

/* Return addresses, from the innermost on. */
struct callers {
    const struct saved_frame *first;
    const struct saved_frame *end;
};

static const char *address_in(const struct saved_frame *frame)
{
    return as_pointer(frame->place - 1);
}

static struct callers native_callers(const struct record *record, uint32_t site)
{
    const struct saved_frames *const frames =
        frames_of(&(struct saved_stack){&record->store, site});
    struct callers callers = {frames->each, frames->each};
    while (callers.end < frames->each + frames->count && !callers.end->function)
        callers.end++;
    return callers;
}

static enum status_use follow_status(struct callers callers)
{
    for (const struct saved_frame *each = callers.first; each < callers.end; each++) {
        const enum status_use use = find_status_use(as_pointer(each->place));
        if (use != STATUS_RETURNED)
            return use;
    }
    return STATUS_UNKNOWN;
}

/* nvcc's stubs call the ones that start with underscores. */
static bool is_runtime_entry(const char *name)
{
    name += starts_with(name, "__") ? 2 : 0;
    return starts_with(name, "cuda") && isupper((unsigned char)name[4]);
}

static bool may_be_inside_runtime(const char *name)
{
    return !name || starts_with(name, "libcudart_static") || starts_with(name, "__cudart") ||
           starts_with(name, "_ZN6cudart");
}

static void follow_from_runtime(const struct symbol_file *symbols, const char *entry,
                                struct callers callers, struct status_path *path)
{
    /* nvcc's stub stores whether that call worked, and never looks at it again. */
    const bool is_stubs_lookup = strcmp(entry, "__cudaGetKernel") == 0;
    entry += strspn(entry, "_");
    FORMAT(path->function, "%.*s", (int)strcspn(entry, "_."), entry);
    path->runtime_start = symbols->module.start;
    path->runtime_end = symbols->module.end;
    path->use = is_stubs_lookup ? STATUS_DROPPED : follow_status(callers);
    if (path->use != STATUS_DROPPED)
        return;
    const call_counter *const get =
        count_calls_of(find_named_function(symbols, "cudaGetLastError"));
    const call_counter *const peek =
        count_calls_of(find_named_function(symbols, "cudaPeekAtLastError"));
    if (get && peek) {
        path->readers[0] = get;
        path->readers[1] = peek;
    } else {
        path->use = STATUS_UNKNOWN;
    }
}

static struct status_path trace_path(struct callers callers)
{
    struct status_path path = {.use = STATUS_UNKNOWN};
    if (callers.first == callers.end)
        return path;
    struct symbol_file symbols = open_symbol_file(place_address(address_in(callers.first)));
    const struct saved_frame *frame = callers.first;
    const char *name = name_function_at(&symbols, address_in(frame));
    while (may_be_inside_runtime(name) && ++frame < callers.end)
        name = name_function_at(&symbols, address_in(frame));
    if (frame < callers.end && is_runtime_entry(name))
        follow_from_runtime(&symbols, name, (struct callers){frame + 1, callers.end}, &path);
    else if (frame == callers.first)
        path.use = follow_status(callers);
    close_symbol_file(&symbols);
    return path;
}

struct status_path find_status_path(const struct record *record, uint32_t site)
{
    struct kept_path *const place = &kept_paths[(hash_number(0, site) >> 32U) % KEPT_PATHS];
    lock_paths();
    struct kept_path found = *place;
    unlock_paths();
    if (site && found.site == site)
        return found.path;
    found = (struct kept_path){site, trace_path(native_callers(record, site))};
    lock_paths();
    *place = found;
    unlock_paths();
    return found.path;
}

void forget_status_paths(void)
{
    memset(kept_paths, 0, sizeof kept_paths);
}
