#include "util/arming.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static const char switch_variable[] = "CUDA_ENABLE_COREDUMP_ON_EXCEPTION";
static const char abort_variable[] = "CUDA_ENABLE_CPU_COREDUMP_ON_EXCEPTION";
static const char light_flags[] = "skip_nonrelocated_elf_images,skip_global_memory,"
                                  "skip_shared_memory,skip_local_memory,skip_constbank_memory";

static const char *value_of(const char *name)
{
    const char *const value = secure_getenv(name);
    return value ? value : "";
}

enum { FLAGS_SIZE = 512 };

struct flags {
    char text[FLAGS_SIZE];
};

static struct flags without(const char *flags, const char *unwanted)
{
    struct flags kept;
    struct text text = text_in(kept.text, sizeof kept.text);
    for (size_t length; *(flags += strspn(flags, ", ")); flags += length) {
        length = strcspn(flags, ", ");
        if (!starts_with(flags, unwanted))
            text_printf(&text, "%s%.*s", text.length ? "," : "", (int)length, flags);
    }
    return kept;
}

static bool is_under_mps(void)
{
    const char *const folder = value_of("CUDA_MPS_PIPE_DIRECTORY");
    char path[PATH_MAX];
    return access(FORMAT(path, "%s/control", *folder ? folder : "/tmp/nvidia-mps"), F_OK) == 0;
}

const char *arm_dumps(const char *pattern, const char **overruled)
{
    *overruled = NULL;
    if (*value_of("CUDA_INJECTION64_PATH"))
        return "CUDA_INJECTION64_PATH is set, as under a profiler, which switches GPU core dumps "
               "off";
    if (strcmp(value_of(switch_variable), "0") == 0)
        return "CUDA_ENABLE_COREDUMP_ON_EXCEPTION=0 switches GPU core dumps off";
    if (is_under_mps() && strcmp(value_of(switch_variable), "1") != 0)
        return "MPS is running, where one client's GPU core dump faults all the others; "
               "CUDA_ENABLE_COREDUMP_ON_EXCEPTION=1 accepts that";

    /* Without the abort, the wait after a fault succeeds, in any process that is not watched. */
    const char *const flags = value_of(DUMP_FLAGS_VARIABLE);
    if (strstr(flags, "skip_abort") || strcmp(value_of(abort_variable), "0") == 0) {
        *overruled = "ignoring the request not to abort after a GPU core dump (skip_abort, or "
                     "CUDA_ENABLE_CPU_COREDUMP_ON_EXCEPTION=0): it would hide the fault; use "
                     "--survive or CUCHECK_SURVIVE=1";
        unsetenv(abort_variable);
    } else if (strstr(flags, "gzip_compress")) {
        *overruled = "ignoring gzip_compress: a compressed GPU core dump cannot be read";
    }
    const struct flags kept = without(without(flags, "skip_abort").text, "gzip_compress");
    if (setenv(DUMP_FLAGS_VARIABLE, *kept.text ? kept.text : light_flags, 1) != 0 ||
        setenv(DUMP_FILE_VARIABLE, pattern, 1) != 0 || setenv(switch_variable, "1", 1) != 0)
        return "there is no memory to change the environment";
    return NULL;
}

const char *fit_to_driver(const char *name, const char *value, int release, bool skips_abort)
{
    enum { FIRST_TO_SKIP_CONSTANTS = 560 };
    static _Thread_local char flags[FLAGS_SIZE + sizeof ",skip_abort"];
    static _Thread_local bool knows_flags;
    /* Drivers up to 535 never ask for the flags, and would dump all of the GPU's memory. */
    if (strcmp(name, "CUDA_ENABLE_LIGHTWEIGHT_COREDUMP") == 0)
        return !value && !knows_flags && strcmp(value_of(DUMP_FLAGS_VARIABLE), light_flags) == 0
                   ? "1"
                   : value;
    if (!value || strcmp(name, DUMP_FLAGS_VARIABLE) != 0)
        return value;
    knows_flags = true;
    const bool is_old = release > 1 && release < FIRST_TO_SKIP_CONSTANTS;
    return FORMAT(flags, "%.511s%s", is_old ? without(value, "skip_constbank_memory").text : value,
                  skips_abort ? ",skip_abort" : "");
}

bool dumps_are_armed(void)
{
    return strcmp(value_of(switch_variable), "1") == 0 && !*value_of("CUDA_INJECTION64_PATH");
}

bool dumps_can_be_requested(void)
{
    return strcmp(value_of(DUMP_REQUEST_VARIABLE), "1") == 0;
}

void add_to_pattern(struct text *pattern, const char *path)
{
    for (; *path; path++)
        text_printf(pattern, "%c%s", *path, *path == '%' ? "%" : "");
}

bool is_command(const char *pattern)
{
    return pattern[strspn(pattern, " ")] == '|';
}

int folder_error(const char *path)
{
    char folder[PATH_MAX];
    FORMAT(folder, "%.*s.", (int)(file_name_of(path) - path), path);
    return access(folder, W_OK) == 0 ? 0 : errno;
}

const char *temporary_folder(void)
{
    return value_of("TMPDIR")[0] == '/' ? value_of("TMPDIR") : "/tmp";
}
