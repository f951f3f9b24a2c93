#include "run_preload.h"

#include "command.h"

#include <cucheck.h>

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static void append_to(const char *variable, const char *item)
{
    const char *const before = getenv(variable);
    char *joined = NULL;
    if (before && *before && asprintf(&joined, "%s:%s", before, item) < 0)
        joined = NULL;
    setenv(variable, joined ? joined : item, 1);
    free(joined);
}

/* LD_PRELOAD is split at spaces, and LD_LIBRARY_PATH is not. */
static void preload_by_name(const char *path)
{
    char folder[PATH_MAX];
    const char *const name = file_name_of(path);
    append_to("LD_LIBRARY_PATH", FORMAT(folder, "%.*s", (int)(name - path - 1), path));
    append_to("LD_PRELOAD", name);
}

static void preload(const char *path)
{
    if (access(path, R_OK) != 0)
        complain("cannot preload %s: %s", path, strerror(errno));
    else if (strchr(path, ':') || (strchr(path, ' ') && strchr(path, ';')))
        complain("cannot preload %s: the loader would split that path", path);
    else if (strchr(path, ' '))
        preload_by_name(path);
    else
        append_to("LD_PRELOAD", path);
}

void prepare_preloads(bool trace)
{
    Dl_info library;
    char path[PATH_MAX];
    char module[PATH_MAX];
    if (!dladdr(cucheck_version(), &library) || !realpath(library.dli_fname, path)) {
        complain("cannot find libcucheck's own folder");
        return;
    }
    preload(FORMAT(module, "%.*scucheck/preload.so", (int)(file_name_of(path) - path), path));
    if (trace) {
        preload(path);
        setenv("CUCHECK_TRACE", "1", 1);
    }
    /* Or AddressSanitizer refuses to start behind them. They replace none of its functions. */
    append_to("ASAN_OPTIONS", "verify_asan_link_order=0");
}
