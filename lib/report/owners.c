/* Names a saved stack for the command, and says whose each frame is. A report's stack ends in CUDA,
 * but these may be anywhere, so more kinds of library are known here. */
#include "report/plumbing.h"
#include "util/short_name.h"

#include <ctype.h>
#include <limits.h>
#include <unistd.h>

enum { NAME_SIZE = 1024 };

#define STARTS_WITH_ANY(string, prefixes) starts_with_any(string, prefixes, COUNT_OF(prefixes))

static bool starts_with_any(const char *string, const char *const *prefixes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (starts_with(string, prefixes[i]))
            return true;
    return false;
}

static bool is_in_installed_package(const char *path)
{
    return strstr(path, "/site-packages/") || strstr(path, "/dist-packages/");
}

static enum frame_owner owner_of_script(const cucheck_frame *frame)
{
    if (is_in_installed_package(frame->file))
        return OWNER_LIBRARY;
    return !*frame->file || is_packages_frame(frame) ? OWNER_SYSTEM : OWNER_USER;
}

/* Their inline functions, such as the checked read of _FORTIFY_SOURCE, lie in the user's module. */
static bool is_systems_header(const char *file)
{
    return starts_with(file, "/usr/include/") || strstr(file, "/include/bits/") ||
           strstr(file, "/include/c++/") || strstr(file, "/lib/gcc/") ||
           strstr(file, "/lib/clang/");
}

static bool is_systems(const cucheck_frame *frame)
{
    static const char *const modules[] = {
        "libc.so", "libc-2.", "libpthread",   "libm.so",  "libm-2.",  "librt.so", "librt-2.",
        "libdl.",  "libdl-",  "libstdc++.so", "libc++",   "libgcc_s", "ld-linux", "ld-2.",
        "ld-musl", "[vdso]",  "libpython3",   "python3.", "libffi"};
    static const char *const linked_in[] = {"std::", "void std::", "execute_native_thread_routine",
                                            "__libc_start_"};
    return STARTS_WITH_ANY(file_name_of(frame->module), modules) ||
           strstr(frame->module, "/lib-dynload/") || is_systems_header(frame->file) ||
           strcmp(frame->function, "_start") == 0 ||
           (!*frame->file && STARTS_WITH_ANY(frame->function, linked_in));
}

/* Clusters install these anywhere, and often with their debug information. */
static bool is_well_known(const char *module)
{
    static const char *const names[] = {
        "libcuda.so", "libcudadebugger", "libcupti", "libnvidia-", "libnvrtc",    "libnvshmem",
        "libmpi.",    "libmpi_",         "libmpich", "libmpifort", "libopen-",    "libpmi",
        "mca_",       "libucp.",         "libucs.",  "libuct",     "libucc",      "libhcoll",
        "libfabric",  "libibverbs",      "libmlx5",  "libevent",   "libgomp",     "libomp.",
        "libiomp",    "libnvomp",        "libtbb",   "libmkl_",    "libopenblas", "libblis",
        "libtorch",   "libc10",          "libgloo",  "libzmq",     "libjemalloc", "libgfortran",
        "libasan",    "libtsan"};
    return STARTS_WITH_ANY(file_name_of(module), names);
}

static bool is_condas(const char *module)
{
    char path[PATH_MAX];
    const int folder_length = (int)(file_name_of(module) - module);
    return access(FORMAT(path, "%.*s../conda-meta", folder_length, module), F_OK) == 0;
}

static bool is_installed_library(const cucheck_frame *frame)
{
    static const char *const of_the_system[] = {"/usr/lib/", "/usr/lib64/", "/lib/", "/lib64/"};
    static const char *const of_anyone[] = {"/usr/", "/opt/"};
    if (!strstr(file_name_of(frame->module), ".so"))
        return false;
    return STARTS_WITH_ANY(frame->module, of_the_system) || is_condas(frame->module) ||
           (!*frame->file && STARTS_WITH_ANY(frame->module, of_anyone));
}

static bool is_static_nccl(const cucheck_frame *frame)
{
    return !*frame->file && starts_with(frame->function, "nccl") &&
           isupper((unsigned char)frame->function[4]);
}

/* The first of the two is the frame that the second called. */
static enum frame_owner owner_of(const cucheck_frame pair[2])
{
    const cucheck_frame *const frame = &pair[1];
    const char *const module = file_name_of(frame->module);
    if (is_script_frame(frame))
        return owner_of_script(frame);
    if (strcmp(module, "watcher.so") == 0 || starts_with(module, "libcucheck.so") ||
        strstr(frame->file, "include/cucheck/"))
        return OWNER_CUCHECK;
    if (is_systems(frame))
        return OWNER_SYSTEM;
    const bool is_library = !*module || is_library_frame(pair, 1) || is_well_known(module) ||
                            is_installed_library(frame) || is_static_nccl(frame);
    return is_library ? OWNER_LIBRARY : OWNER_USER;
}

struct passing {
    cucheck_frame_visitor_ *visit;
    void *data;
    struct trimming trimming;
    char callee[NAME_SIZE];
};

static bool pass_frame(const cucheck_frame *frame, void *data)
{
    struct passing *const passing = data;
    const enum frame_owner owner =
        owner_of((cucheck_frame[]){{passing->callee, "", "", 0, 0, 0}, *frame});
    FORMAT(passing->callee, "%s", frame->function);
    if (is_trimmed(&passing->trimming, frame))
        return true;
    char name[NAME_SIZE];
    struct text text = text_in(name, sizeof name);
    add_short_name(&text, frame->function);
    cucheck_frame shortened = *frame;
    shortened.function = name;
    passing->visit(&shortened, (int)owner, passing->data);
    return true;
}

void cucheck_visit_stack_(const void *stack, int trims, cucheck_frame_visitor_ *visit, void *data)
{
    struct passing passing = {.visit = visit, .data = data, .trimming = {0, SIZE_MAX}};
    if (trims)
        passing.trimming = plan_trimming(stack, NULL, false);
    saved_stack_visit(stack, pass_frame, &passing);
}
