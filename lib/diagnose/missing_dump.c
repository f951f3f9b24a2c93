#include "diagnose/missing_dump.h"

#include "cuda/nvml.h"
#include "diagnose/machine.h"
#include "os/modules.h"
#include "util/text.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

struct dump_obstacles find_dump_obstacles(const char *path)
{
    const struct driver *const driver = driver_if_loaded();
    const char *const library = find_module("libcuda.so");
    char other[PATH_MAX];
    struct dump_obstacles found = {.has_cupti = find_module("libcupti") != NULL,
                                   .on_wsl = is_wsl(),
                                   .on_jetson = is_jetson(),
                                   .is_virtual = driver && ask_nvml(driver, 0).is_virtual};
    if (access(FORMAT(other, "%.*s.", (int)(file_name_of(path) - path), path), W_OK) != 0)
        found.folder_error = errno;
    found.lacks_debugger = library && !find_module("libcudadebugger") &&
                           access(FORMAT(other, "%.*slibcudadebugger.so.1",
                                         (int)(file_name_of(library) - library), library),
                                  R_OK) != 0;
    return found;
}

const char *explain_missing_dump(const struct dump_obstacles *obstacles)
{
    if (obstacles->folder_error)
        return "the dump's folder cannot be written";
    if (obstacles->on_wsl)
        return "this is WSL, where the driver may write no dumps";
    if (obstacles->on_jetson)
        return "this is a Jetson, where the driver may write no dumps";
    if (obstacles->is_virtual)
        return "this is a virtual GPU, which writes no dumps unless its host enables debugging";
    if (obstacles->lacks_debugger)
        return "libcudadebugger.so.1, which writes dumps, is not installed beside libcuda";
    if (obstacles->has_cupti)
        return "CUPTI is loaded, and a profiler that uses it switches dumps off; and a copy that "
               "faults leaves none";
    return "a copy that faults leaves no dump, so it may not have been a kernel";
}
