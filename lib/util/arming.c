#include "util/arming.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static const char switch_variable[] = "CUDA_ENABLE_COREDUMP_ON_EXCEPTION";
static const char flags_variable[] = "CUDA_COREDUMP_GENERATION_FLAGS";
static const char abort_variable[] = "CUDA_ENABLE_CPU_COREDUMP_ON_EXCEPTION";
static const char light_flags[] = "skip_nonrelocated_elf_images,skip_global_memory,"
                                  "skip_shared_memory,skip_local_memory,skip_constbank_memory";

static const char *value_of(const char *name)
{
    const char *const value = secure_getenv(name);
    return value ? value : "";
}

const char *arm_dumps(const char *pattern, const char **overruled)
{
    *overruled = NULL;
    if (*value_of("CUDA_INJECTION64_PATH"))
        return "CUDA_INJECTION64_PATH is set, as under a profiler, which switches GPU core dumps "
               "off";
    if (strcmp(value_of(switch_variable), "0") == 0)
        return "CUDA_ENABLE_COREDUMP_ON_EXCEPTION=0 switches GPU core dumps off";

    /* Without the abort, the synchronisation after a fault succeeds, and the program runs on. */
    const bool skips_abort = strstr(value_of(flags_variable), "skip_abort") != NULL ||
                             strcmp(value_of(abort_variable), "0") == 0;
    if (skips_abort) {
        *overruled = "ignoring the request not to abort after a GPU core dump (skip_abort, or "
                     "CUDA_ENABLE_CPU_COREDUMP_ON_EXCEPTION=0): it would hide the fault";
        unsetenv(abort_variable);
    }
    if (setenv(flags_variable, light_flags, skips_abort || !*value_of(flags_variable)) != 0 ||
        setenv(DUMP_FILE_VARIABLE, pattern, 1) != 0 || setenv(switch_variable, "1", 1) != 0)
        return "there is no memory to change the environment";
    return NULL;
}

const char *temporary_folder(void)
{
    return value_of("TMPDIR")[0] == '/' ? value_of("TMPDIR") : "/tmp";
}
