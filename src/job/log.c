#include "job/log.h"

#include "command.h"
#include "job/events.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Of one process, in memory; its file has them all. */
enum { MOST_KEPT_LINES = 256 };

/* The ranks of a job may all be making it at once. */
static int make_folders(const char *folder)
{
    char path[PATH_MAX];
    if (strlen(folder) + NAME_MAX >= sizeof path)
        return ENAMETOOLONG;
    for (const char *end = folder; *end;) {
        end = strchrnul(end + 1, '/');
        if (mkdir(FORMAT(path, "%.*s", (int)(end - folder), folder), 0777) != 0 &&
            errno != EEXIST && access(path, F_OK) != 0)
            return errno == ENOENT ? EACCES : errno;
    }
    return access(FORMAT(path, "%s/.", folder), W_OK | X_OK) == 0 ? 0 : errno;
}

bool log_prepare(const struct job_log *log)
{
    if (log->folder && !*log->folder) {
        complain("--log needs the name of a folder");
        return false;
    }
    const int error = log->folder ? make_folders(log->folder) : 0;
    if (error)
        complain("cannot write logs in \"%s\": %s", log->folder, strerror(error));
    return !error;
}

static const char *path_of(const struct job_log *log, const struct process *process,
                           const char *suffix, char path[PATH_MAX])
{
    format_into(path, PATH_MAX, "%s/%s-%d%s", log->folder, host_name(), process->pid, suffix);
    for (char *slash; (slash = strchr(path + strlen(log->folder) + 1, '/'));)
        *slash = '_';
    return path;
}

static bool write_line(FILE *file, const json_t *line)
{
    return json_dumpf(line, file, JSON_COMPACT | JSON_REAL_PRECISION(9)) == 0 &&
           fputc('\n', file) != EOF;
}

static bool write_lines(struct job_log *log, const char *path, int mode, const json_t *lines)
{
    const int descriptor =
        open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | mode, 0666);
    FILE *const file = descriptor >= 0 ? fdopen(descriptor, "w") : NULL;
    bool is_written = file && (json_is_array(lines) || write_line(file, lines));
    for (size_t i = 0; is_written && i < json_array_size(lines); i++)
        is_written = write_line(file, json_array_get(lines, i));
    is_written = file && fclose(file) == 0 && is_written;
    if (!is_written && !log->has_failed)
        complain("cannot write the log \"%s\": %s", path, strerror(errno));
    log->has_failed |= !is_written;
    return is_written;
}

void log_add(struct job_log *log, struct process *process, json_t *lines)
{
    char path[PATH_MAX];
    struct stat status;
    if (log->folder && lines) {
        path_of(log, process, ".jsonl", path);
        if (json_array_size(process->lines) == 0)
            process->log_start = lstat(path, &status) == 0 ? status.st_size : 0;
        write_lines(log, path, O_APPEND, lines);
    }
    if (json_is_array(lines))
        json_array_extend(process->lines, lines);
    else
        json_array_append(process->lines, lines);
    json_decref(lines);
    /* The first and the last are the ones that tell. */
    while (json_array_size(process->lines) > MOST_KEPT_LINES)
        json_array_remove(process->lines, MOST_KEPT_LINES / 4);
}

void log_stall(struct job_log *log, struct process *process, json_t *lines)
{
    char draft[PATH_MAX];
    char path[PATH_MAX];
    if (write_lines(log, path_of(log, process, ".part", draft), O_TRUNC, lines) &&
        rename(draft, path_of(log, process, ".stalled.jsonl", path)) == 0)
        process->has_stalled_file = true;
    else
        unlink(draft);
    json_decref(lines);
}

void log_end_of_stall(const struct job_log *log, struct process *process)
{
    char path[PATH_MAX];
    if (process->has_stalled_file)
        unlink(path_of(log, process, ".stalled.jsonl", path));
    process->has_stalled_file = false;
}

void log_withdraw(const struct job_log *log, struct process *process)
{
    char path[PATH_MAX];
    log_end_of_stall(log, process);
    if (log->folder && json_array_size(process->lines)) {
        path_of(log, process, ".jsonl", path);
        const int file = process->log_start ? open(path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW) : -1;
        if (!process->log_start)
            unlink(path);
        else if (ftruncate(file, process->log_start) != 0)
            complain("cannot shorten the log \"%s\": %s", path, strerror(errno));
        if (file >= 0)
            close(file);
    }
    json_array_clear(process->lines);
}
