#include "platform/machine.h"

#include "platform/driver.h"
#include "platform/lock.h"
#include "platform/process.h"
#include "platform/settings.h"
#include "platform/stack.h"
#include "platform/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <unistd.h>

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

static int count_entries(const char *folder, const char *pattern)
{
    DIR *const listing = opendir(folder);
    int count = 0;
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        count += fnmatch(pattern, entry->d_name, FNM_PERIOD) == 0;
    if (listing)
        closedir(listing);
    return count;
}

static int error_from_opening(const char *path)
{
    const int file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return errno;
    close(file);
    return 0;
}

static void resolve(char *buffer, size_t size, const char *path)
{
    char *const resolved = realpath(path, NULL);
    format_into(buffer, size, "%s", resolved ? resolved : path);
    free(resolved);
}

static void examine_driver(struct machine *machine)
{
    const struct driver *const driver =
        driver_load(machine->driver_error, sizeof machine->driver_error);
    if (!driver)
        return;
    machine->driver_loads = true;
    machine->driver_is_stub = driver->version(&machine->driver_version) == CU_STUB_LIBRARY;
    resolve(machine->driver_path, sizeof machine->driver_path,
            module_of(__extension__(const void *) driver->init));
}

static void examine_module(struct machine *machine)
{
    char version[256];
    machine->module_loaded =
        read_file_start("/proc/driver/nvidia/version", version, sizeof version);
    /* "NVRM version: NVIDIA UNIX ... x86_64  580.95.05  ...": the first word of digits and dots. */
    char *rest = NULL;
    for (const char *word = strtok_r(version, " \n", &rest); word && !machine->module_release[0];
         word = strtok_r(NULL, " \n", &rest))
        if (strchr(word, '.') && word[strspn(word, "0123456789.")] == '\0')
            FORMAT(machine->module_release, "%s", word);

    machine->uvm_loaded = exists("/proc/driver/nvidia-uvm") || exists("/sys/module/nvidia_uvm");
    machine->control_error = error_from_opening("/dev/nvidiactl");
    machine->uvm_error = error_from_opening("/dev/nvidia-uvm");
    machine->gpu_count = count_entries("/dev", "nvidia[0-9]*");
    machine->nvswitch_count = count_entries("/proc/driver/nvidia-nvswitch/devices", "*");
}

/* By its mapping on x86-64, since a statically linked sanitizer exports no symbol. */
static bool asan_protects_gap(void)
{
    char lowest_mappings[4096];
    read_file_start("/proc/self/maps", lowest_mappings, sizeof lowest_mappings);
    return strstr(lowest_mappings, "8fff7000-2008fff7000 ---p") != NULL;
}

bool forked_after_cuda_started(void)
{
    if (!process_is_forked())
        return false;
    /* Starting CUDA opens this device, and a child inherits the descriptor. */
    DIR *const listing = opendir("/proc/self/fd");
    bool inherited = false;
    for (const struct dirent *entry; listing && !inherited && (entry = readdir(listing));) {
        char target[32] = "";
        inherited = readlinkat(dirfd(listing), entry->d_name, target, sizeof target - 1) > 0 &&
                    strcmp(target, "/dev/nvidia-uvm") == 0;
    }
    if (listing)
        closedir(listing);
    return inherited;
}

void machine_examine(struct machine *machine)
{
    *machine = (struct machine){0};
    examine_driver(machine);
    examine_module(machine);
    machine->in_container = exists("/.dockerenv") || exists("/run/.containerenv") ||
                            exists("/.singularity.d") || environment("KUBERNETES_SERVICE_HOST");
    machine->on_wsl = exists("/dev/dxg");
    machine->forked_after_start = forked_after_cuda_started();
    machine->asan_protects_gap = asan_protects_gap();
    const char *const visible = environment("CUDA_VISIBLE_DEVICES");
    machine->has_visible_devices = visible != NULL;
    FORMAT(machine->visible_devices, "%s", visible ? visible : "");
}

static int note_library(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)size;
    struct cuda_libraries *const libraries = data;
    const char *const name = file_name_of(module->dlpi_name);
    if (starts_with(name, "libcudart.") || starts_with(name, "libcublas.") ||
        starts_with(name, "libcublasLt."))
        resolve(libraries->paths[libraries->count++], MACHINE_PATH_SIZE, module->dlpi_name);
    return libraries->count == MAX_CUDA_LIBRARIES;
}

void find_cuda_libraries(struct cuda_libraries *libraries)
{
    libraries->count = 0;
    library_lock();
    dl_iterate_phdr(note_library, libraries);
    library_unlock();
}
