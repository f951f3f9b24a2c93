#include "agent/fault/arming.h"

#include "cuda/driver.h"
#include "cuda/page_fault.h"
#include "intercept/call.h"
#include "os/modules.h"
#include "os/process.h"
#include "os/settings.h"
#include "util/rank.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

atomic_bool driver_is_armed READ_BY_MOST_CALLS;

static _Atomic enum dump_wish wish;
static atomic_int driver_version;
static atomic_bool is_profiled;

/* Set as CUDA starts. A child of a later fork cannot use CUDA. */
static enum dump_obstacle obstacle = OBSTACLE_NOT_WANTED;
static char pattern[2 * PATH_MAX];
static char flags[1024];
static bool is_users_file, is_runs_file, is_demanded;

void want_dumps(enum dump_wish more)
{
    if (more > wish)
        wish = more;
}

void prepare_arming(void)
{
    if (environment(RUN_VARIABLE) && environment(RUN_FOLDER_VARIABLE))
        want_dumps(environment(RUN_DUMP_VARIABLE) ? WANTS_ANY_DUMPS : WANTS_HARMLESS_DUMPS);
}

void learn_driver_version(void)
{
    const struct driver *const driver = wish && !driver_version ? driver_if_loaded() : NULL;
    int version = 0;
    if (driver && driver->version(&version) == CUDA_SUCCESS)
        driver_version = version;
}

static bool has_debugger_beside(const char *library)
{
    char path[PATH_MAX];
    return access(FORMAT(path, "%.*slibcudadebugger.so.1", (int)(file_name_of(library) - library),
                         library),
                  R_OK) == 0;
}

static bool lacks_debugger(void)
{
    char real[PATH_MAX];
    const char *const library = find_module("libcuda.so");
    return library && !has_debugger_beside(library) &&
           !(realpath(library, real) && has_debugger_beside(real));
}

/* No file exists until there is a fault, so a healthy process leaves nothing behind. */
static void choose_pattern(void)
{
    const char *const folder = environment(RUN_VARIABLE) ? environment(RUN_FOLDER_VARIABLE) : NULL;
    const char *const users = environment(DUMP_FILE_VARIABLE);
    struct text text = text_in(pattern, sizeof pattern);
    is_runs_file = folder != NULL;
    is_users_file = !folder && users && *users && can_be_found_again(users);
    if (is_users_file) {
        text_add(&text, users);
        return;
    }
    add_to_pattern(&text, folder ? folder : temporary_folder());
    /* A process keeps its number through exec, and numbers are used again. */
    text_printf(&text, "/%s.%d.%016llx", folder ? "gpu-core" : "cucheck-blame", getpid(),
                unguessable_number());
}

static void decide(void)
{
    const struct dump_conditions conditions = {wish,
                                               read_dump_switch(),
                                               driver_version,
                                               is_profiled,
                                               is_one_of_ranks(environment),
                                               !may_list_page_faults(),
                                               lacks_debugger()};
    struct text text = text_in(flags, sizeof flags);
    obstacle = find_dump_obstacle(&conditions);
    if (obstacle)
        return;
    is_demanded = demands_dumps(&conditions);
    choose_pattern();
    choose_dump_flags(environment(DUMP_FLAGS_VARIABLE), driver_version, &text);
    driver_is_armed = true;
}

const char *dump_variable(const char *name, const char *value)
{
    if (strcmp(name, DUMP_SWITCH_VARIABLE) == 0 && !dumps_are_armed())
        decide();
    if (!dumps_are_armed())
        return value;
    if (strcmp(name, DUMP_SWITCH_VARIABLE) == 0)
        return "1";
    if (strcmp(name, DUMP_FILE_VARIABLE) == 0)
        return pattern;
    if (strcmp(name, DUMP_FLAGS_VARIABLE) == 0)
        return flags;
    if (strcmp(name, "CUDA_ENABLE_CPU_COREDUMP_ON_EXCEPTION") == 0)
        return has_dump_flags(driver_version) ? NULL : "0";
    if (strcmp(name, "CUDA_ENABLE_LIGHTWEIGHT_COREDUMP") == 0 && !has_dump_flags(driver_version))
        return value ? value : "1";
    return value;
}

__attribute__((hot)) bool are_dumps_demanded(void)
{
    return is_demanded;
}

enum dump_obstacle arming_obstacle(void)
{
    return obstacle;
}

void note_profiler(void)
{
    is_profiled = true;
}

bool has_profiler(void)
{
    return is_profiled;
}

void own_dump_path(char path[PATH_MAX])
{
    struct text text = text_in(path, PATH_MAX);
    struct stat status;
    if (!dumps_are_armed() || is_command(pattern) || !expand_process_pattern(pattern, &text) ||
        (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
        path[0] = '\0';
}

bool is_users_dump_file(void)
{
    return is_users_file;
}

bool is_dump_temporary(void)
{
    return !is_users_file && !is_runs_file;
}
