#include "run_dumps.h"

#include "child.h"
#include "command.h"
#include "util/arming.h"
#include "util/rank_variables.h"

#include <cucheck.h>

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <unistd.h>

static const char name_prefix[] = "gpu-core.";

bool dumps_prepare(struct dump_folder *folder)
{
    FORMAT(folder->path, "%s/cucheck-run.XXXXXX", temporary_folder());
    if (!mkdtemp(folder->path)) {
        complain("cannot make a folder for dumps in %s: %s", temporary_folder(), strerror(errno));
        return false;
    }
    folder->watcher = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    inotify_add_watch(folder->watcher, folder->path, IN_CREATE | IN_CLOSE_WRITE);

    char pattern[PATH_MAX];
    const char *overruled = NULL;
    const bool had_file = getenv(DUMP_FILE_VARIABLE) != NULL;
    const char *const problem =
        arm_dumps(FORMAT(pattern, "%s/%s%%p", folder->path, name_prefix), &overruled);
    if (problem)
        complain("a faulting kernel will not be named: %s", problem);
    else if (had_file)
        complain("ignoring " DUMP_FILE_VARIABLE "; use --keep to keep the dumps");
    if (overruled)
        complain("%s", overruled);
    return true;
}

/* A dump does not hold the rank, so it is read while the process is still writing. */
static int rank_of(int pid)
{
    static const char *const names[] = {RANK_VARIABLES};
    char path[32];
    FILE *const variables = fopen(FORMAT(path, "/proc/%d/environ", pid), "re");
    char *variable = NULL;
    size_t capacity = 0;
    size_t best = COUNT_OF(names);
    int rank = -1;
    while (variables && getdelim(&variable, &capacity, '\0', variables) > 0) {
        for (size_t i = 0; i < best; i++) {
            if (starts_with(variable, names[i]) && variable[strlen(names[i])] == '=') {
                rank = (int)strtol(variable + strlen(names[i]) + 1, NULL, 10);
                best = i;
            }
        }
    }
    free(variable);
    if (variables)
        fclose(variables);
    return rank;
}

static struct dump_file *note_file(struct dump_folder *folder, const char *name)
{
    if (!starts_with(name, name_prefix))
        return NULL;
    const int pid = (int)strtol(name + strlen(name_prefix), NULL, 10);
    for (size_t i = 0; i < folder->count; i++)
        if (folder->files[i].pid == pid)
            return &folder->files[i];
    struct dump_file *const files = reallocarray(folder->files, folder->count + 1, sizeof *files);
    if (!files)
        return NULL;
    folder->files = files;
    files[folder->count] = (struct dump_file){pid, rank_of(pid), false};
    return &files[folder->count++];
}

/* A dump that cannot be read yet gets another chance at the end. */
static int pass_on_faults(const cucheck_report *report, void *unused)
{
    (void)unused;
    return cucheck_report_library(report) != CUCHECK_LIB_SELF;
}

static void report_file(const struct dump_folder *folder, struct dump_file *file, bool last_chance)
{
    char path[PATH_MAX];
    if (!file || file->reported)
        return;
    FORMAT(path, "%s/%s%d", folder->path, name_prefix, file->pid);
    const cucheck_sink sink = {last_chance ? NULL : pass_on_faults, NULL};
    file->reported = cucheck_report_dump(path, file->pid, file->rank, &sink) == CUCHECK_OK;
    if (folder->keep && (file->reported || last_chance))
        complain("kept the dump as %s", path);
}

void dumps_update(struct dump_folder *folder)
{
    _Alignas(struct inotify_event) char events[16384];
    for (ssize_t length; (length = read(folder->watcher, events, sizeof events)) > 0;) {
        for (const char *at = events; at < events + length;) {
            const struct inotify_event *const event = (const void *)at;
            struct dump_file *const file = event->len ? note_file(folder, event->name) : NULL;
            if (event->mask & IN_CLOSE_WRITE)
                report_file(folder, file, false);
            at += sizeof *event + event->len;
        }
    }
}

bool dumps_finish(struct dump_folder *folder)
{
    DIR *const listing = opendir(folder->path);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        report_file(folder, note_file(folder, entry->d_name), true);
    if (listing)
        closedir(listing);
    if (!folder->keep || folder->count == 0)
        remove_tree(folder->path);
    free(folder->files);
    return folder->count > 0;
}
