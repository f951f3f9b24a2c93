#include "diagnose/match/call_origin.h"

#include "diagnose/match/callers.h"
#include "report/plumbing.h"

#include <ctype.h>
#include <stdlib.h>

enum { MOST_FRAMES = 4 * MAX_SAVED_FRAMES };

/* The three strings share one block, which starts with the function's name. */
static void keep_frame(const cucheck_frame *frame, int owner, void *data)
{
    struct call_origin *const origin = data;
    const size_t size = strlen(frame->function) + strlen(frame->file) + strlen(frame->module) + 3;
    char *const function = origin->count < MOST_FRAMES ? malloc(size) : NULL;
    if (!function)
        return;
    char *const file = stpcpy(function, frame->function) + 1;
    char *const module = stpcpy(file, frame->file) + 1;
    stpcpy(module, frame->module);
    origin->frames[origin->count++] =
        (struct owned_frame){{function, file, module, frame->offset, frame->line, frame->inlined},
                             (enum frame_owner)owner};
}

/* "cudaMalloc" from "cudaError cudaMalloc<float>(float**, unsigned long)", and "cublasCreate" from
 * "cublasCreate_v2". */
static const char *bare_name(const char *function, char *room, size_t size)
{
    static const char unnamed[] = "(anonymous namespace)::";
    for (const char *scope;
         (scope = strstr(function, unnamed)) && scope == function + strcspn(function, "<(");)
        function = scope + strlen(unnamed);
    const char *const end = function + strcspn(function, "<([");
    const char *const space = memrchr(function, ' ', (size_t)(end - function));
    const char *const start = space ? space + 1 : function;
    format_into(room, size, "%.*s", (int)(end - start), start);
    for (char *suffix; (suffix = strrchr(room, '_')); *suffix = '\0')
        if (strcmp(suffix, "_ptsz") != 0 && strcmp(suffix, "_ptds") != 0 &&
            !(suffix[1] == 'v' && isdigit((unsigned char)suffix[2])))
            break;
    return room;
}

/* By its name, since a static library has no module of its own. */
static bool is_vendor_function(const cucheck_frame *frame)
{
    static const char *const prefixes[] = {"cublas",   "cufft", "curand", "cusparse",
                                           "cusolver", "cudnn", "nccl"};
    for (size_t i = 0; i < COUNT_OF(prefixes) && !*frame->file; i++)
        if (starts_with(frame->function, prefixes[i]) &&
            isupper((unsigned char)frame->function[strlen(prefixes[i])]))
            return true;
    return false;
}

/* These come as headers, so they lie in the user's module. */
static bool is_caching_allocator(const cucheck_frame *frame)
{
    return strstr(frame->function, "CachingDeviceAllocator") ||
           strstr(frame->function, "pool_memory_resource") ||
           strstr(frame->function, "_pool_resource<");
}

/* The outermost frame of a library that the user's code called, plus 1; or 0. */
static size_t find_named_library(const struct call_origin *origin)
{
    size_t found = 0;
    for (size_t i = 0; i < origin->count; i++) {
        const struct owned_frame *const frame = &origin->frames[i];
        if (is_vendor_function(&frame->at) || is_caching_allocator(&frame->at))
            found = i + 1;
        else if (frame->owner == OWNER_USER && *frame->at.file)
            break;
    }
    return found;
}

/* The runtime, Thrust and nvcc's stubs only pass a call on. So does UCX, which patches the hooks.
 */
static bool is_other_librarys(const struct owned_frame *frame, const char *users_module)
{
    const char *const file = file_name_of(frame->at.module);
    return frame->owner == OWNER_LIBRARY && !starts_with(file, "libcudart.") &&
           !starts_with(file, "libucm") &&
           (is_script_frame(&frame->at) || strcmp(frame->at.module, users_module) != 0);
}

/* A function of the static runtime that has no name would seem to be the user's. */
static size_t count_runtime_frames(const struct call_origin *origin)
{
    size_t count = 0;
    for (size_t i = 0; i < origin->count; i++) {
        if (is_runtime_frame(&origin->frames[i].at))
            count = i + 1;
        else if (*origin->frames[i].at.function)
            break;
    }
    return count;
}

static void find_library(struct call_origin *origin)
{
    const size_t named = find_named_library(origin);
    size_t own = named ? named : count_runtime_frames(origin);
    while (own < origin->count && origin->frames[own].owner != OWNER_USER)
        own++;
    origin->first_own = own;
    if (named) {
        bare_name(origin->frames[named - 1].at.function, origin->library, sizeof origin->library);
        return;
    }
    const char *const users_module = own < origin->count ? origin->frames[own].at.module : "";
    for (size_t i = 0; i < own && !*origin->library; i++) {
        const struct owned_frame *const frame = &origin->frames[i];
        const char *const file = file_name_of(frame->at.module);
        origin->is_for_program = starts_with(file, "libcucheck.so");
        if (origin->is_for_program)
            FORMAT(origin->library, "libcucheck");
        else if (is_other_librarys(frame, users_module))
            FORMAT(origin->library, "%s", *file ? file : "generated code");
    }
}

static void find_function(struct call_origin *origin, const char *driver_function)
{
    const struct fallible *const usual = find_caller_of(driver_function);
    const struct owned_frame *const first = origin->count ? origin->frames : NULL;
    const bool is_direct =
        first && (origin->is_for_program || (first->owner == OWNER_USER && *first->at.function));
    if (usual && !is_direct)
        FORMAT(origin->function, "%s", usual->name);
    /* The outermost is what the user wrote, since an overload may call another function. */
    for (size_t i = 0; usual && i < origin->count; i++) {
        const struct owned_frame *const frame = &origin->frames[i];
        char room[FUNCTION_NAME_SIZE];
        const char *name = bare_name(frame->at.function, room, sizeof room);
        name += strspn(name, "_");
        const struct fallible *const found = find_runtime_function(name);
        if (found && found->kind == usual->kind) {
            origin->runtime_function = found;
            FORMAT(origin->function, "%s", name);
        } else if (frame->owner == OWNER_USER && *frame->at.file)
            return;
    }
}

void find_call_origin(const struct record *record, uint32_t site, const char *driver_function,
                      struct call_origin *origin)
{
    const struct saved_stack stack = site_in(record, site);
    const struct cache *const cache = cache_at(record, site);
    *origin = (struct call_origin){.frames = malloc(MOST_FRAMES * sizeof *origin->frames)};
    FORMAT(origin->function, "%s", driver_function);
    if (!origin->frames)
        return;
    cucheck_visit_stack_(&stack, false, keep_frame, origin);
    find_library(origin);
    if (cache && *origin->library && !origin->is_for_program)
        FORMAT(origin->library, "%s", cache->owner);
    find_function(origin, driver_function);
}

void free_call_origin(struct call_origin *origin)
{
    while (origin->count)
        free((void *)origin->frames[--origin->count].at.function);
    free(origin->frames);
    origin->frames = NULL;
}

static bool ends_with_part(const char *whole, const char *part, const char *separators)
{
    const size_t length = strlen(whole);
    const size_t part_length = strlen(part);
    return part_length && part_length <= length &&
           strcasecmp(whole + length - part_length, part) == 0 &&
           (part_length == length || strchr(separators, whole[length - part_length - 1]));
}

/* "src/a.cu" from "../src/a.cu". */
static const char *without_start(const char *path)
{
    while (starts_with(path, "./") || starts_with(path, "../"))
        path = strchr(path, '/') + 1;
    return path;
}

static bool is_same_file(const char *one, const char *other)
{
    return ends_with_part(one, without_start(other), "/") ||
           ends_with_part(other, without_start(one), "/");
}

static bool is_at(const cucheck_frame *frame, const struct position *position)
{
    char function[NAME_MAX + 1];
    char wanted[NAME_MAX + 1];
    if (position->kind == AT_LINE)
        return (uint64_t)frame->line == position->number &&
               is_same_file(frame->file, position->name);
    if (position->kind == AT_ADDRESS)
        return frame->offset == position->number && is_same_file(frame->module, position->name);
    return ends_with_part(bare_name(frame->function, function, sizeof function),
                          bare_name(position->name, wanted, sizeof wanted), ":.");
}

bool passes_through(const struct call_origin *origin, const struct position *position)
{
    for (size_t i = 0; i < origin->count; i++)
        if (is_at(&origin->frames[i].at, position))
            return true;
    return false;
}
