#include "run_faults.h"

#include "child.h"
#include "command.h"
#include "util/arming.h"
#include "util/messages.h"
#include "util/rank.h"

#include <cucheck.h>

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const char name_prefix[] = "gpu-core.";

static void await_input(const struct faults *faults, int descriptor)
{
    epoll_ctl(faults->events, EPOLL_CTL_ADD, descriptor,
              &(struct epoll_event){.events = EPOLLIN, .data.fd = descriptor});
}

static bool open_socket(struct faults *faults)
{
    const char *const name = file_name_of(faults->folder);
    faults->listener = listen_as(name, SOCK_NONBLOCK);
    return faults->listener >= 0 && setenv(RUN_VARIABLE, name, 1) == 0;
}

static void arm(const struct faults *faults)
{
    char pattern[2 * PATH_MAX];
    struct text text = text_in(pattern, sizeof pattern);
    add_to_pattern(&text, faults->folder);
    text_printf(&text, "/%s%%p", name_prefix);
    const char *overruled = NULL;
    /* CUCHECK_BLAME acts in this process too, and an outer run has set its own. */
    const char *const before = getenv(DUMP_FILE_VARIABLE);
    const bool had_file = before && !strstr(before, "/cucheck-");
    const char *const problem = arm_dumps(pattern, &overruled);
    if (problem)
        complain("a faulting kernel will not be named: %s", problem);
    else if (had_file)
        complain("ignoring " DUMP_FILE_VARIABLE "; use --keep to keep the dumps");
    if (overruled)
        complain("%s", overruled);
}

bool faults_prepare(struct faults *faults)
{
    FORMAT(faults->folder, "%s/cucheck-run.XXXXXX", temporary_folder());
    if (!mkdtemp(faults->folder)) {
        complain("cannot make a folder for dumps in %s: %s", temporary_folder(), strerror(errno));
        return false;
    }
    faults->events = epoll_create1(EPOLL_CLOEXEC);
    if (faults->events < 0 || !open_socket(faults)) {
        complain("cannot open a socket for the program's processes: %s", strerror(errno));
        remove_tree(faults->folder);
        return false;
    }
    faults->watcher = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    inotify_add_watch(faults->watcher, faults->folder, IN_CREATE | IN_CLOSE_WRITE);
    await_input(faults, faults->listener);
    await_input(faults, faults->watcher);
    if (!faults->wants_no_dump)
        arm(faults);
    return true;
}

static const char *variable_of(const char *name, const void *pid)
{
    static char value[32];
    char path[32];
    FILE *const variables = fopen(FORMAT(path, "/proc/%d/environ", *(const int *)pid), "re");
    char *variable = NULL;
    size_t capacity = 0;
    const char *found = NULL;
    while (variables && !found && getdelim(&variable, &capacity, '\0', variables) > 0)
        if (starts_with(variable, name) && variable[strlen(name)] == '=')
            found = FORMAT(value, "%s", variable + strlen(name) + 1);
    free(variable);
    if (variables)
        fclose(variables);
    return found;
}

static struct process *process_of(struct faults *faults, int pid)
{
    for (size_t i = faults->count; i-- > 0;)
        if (faults->processes[i].pid == pid)
            return &faults->processes[i];
    struct process *const grown = reallocarray(faults->processes, faults->count + 1, sizeof *grown);
    if (!grown) {
        complain("there is no memory to follow process %d", pid);
        return NULL;
    }
    faults->processes = grown;
    /* A dump does not hold the rank, so it is read while the process is still there. */
    grown[faults->count] =
        (struct process){.pid = pid, .rank = rank_from(variable_of, &pid), .link = -1};
    return &grown[faults->count++];
}

/* All that can be said for a process that says nothing more. */
static struct fault_notice notice_for(const struct faults *faults, const struct process *process)
{
    struct fault_notice notice = {.pid = process->pid, .rank = process->rank, .has_begun = true};
    FORMAT(notice.path, "%s/%s%d", faults->folder, name_prefix, process->pid);
    notice.hang = process->hang;
    notice.may_be_requested = dumps_can_be_requested();
    notice.has_file = access(notice.path, F_OK) == 0;
    return notice;
}

static void mark_reported(struct faults *faults, struct process *process)
{
    const struct fault_notice notice = notice_for(faults, process);
    if (faults->keep && notice.has_file && !process->is_reported)
        complain("kept the dump as %s", notice.path);
    process->is_reported = faults->any = true;
}

static void report(struct faults *faults, struct process *process,
                   const struct fault_notice *notice, char summary[SUMMARY_SIZE])
{
    if (!process->is_reported)
        cucheck_report_fault_(notice, process->record, process->record_size, summary, SUMMARY_SIZE);
    mark_reported(faults, process);
}

static void report_unannounced(struct faults *faults, struct process *process)
{
    char summary[SUMMARY_SIZE];
    struct fault_notice notice = notice_for(faults, process);
    notice.has_ended = process->has_begun;
    report(faults, process, &notice, summary);
}

static void drop_record(struct process *process)
{
    if (process->record)
        munmap(process->record, process->record_size);
    process->record = NULL;
}

/* Each new record makes room, so that a long run of short processes takes little memory. */
static void keep_record(struct faults *faults, struct process *process, int file)
{
    struct stat status;
    for (struct process *each = faults->processes; each < faults->processes + faults->count; each++)
        if (each == process ||
            (each->record && each->link < 0 && kill(each->pid, 0) != 0 && errno == ESRCH))
            drop_record(each);
    process->record_size = fstat(file, &status) == 0 ? (size_t)status.st_size : 0;
    void *const record = mmap(NULL, process->record_size, PROT_READ, MAP_SHARED, file, 0);
    process->record = record == MAP_FAILED ? NULL : record;
}

static void take_fault(struct faults *faults, struct process *process,
                       const struct fault_notice *notice, int link, char summary[SUMMARY_SIZE])
{
    process->rank = notice->rank;
    process->hang = notice->hang;
    process->has_begun = notice->kind == NOTICE_BEGUN;
    process->link = process->has_begun ? link : -1;
    if (notice->kind != NOTICE_OVER) {
        process->reports_itself |= notice->kind == NOTICE_CLAIM;
        process->is_reported = false;
    } else if (notice->is_reported) {
        mark_reported(faults, process);
    } else {
        report(faults, process, notice, summary);
    }
}

static void take_notice(struct faults *faults, struct fault_notice *notice, int link, int file)
{
    char summary[SUMMARY_SIZE] = "";
    struct process *const process = process_of(faults, notice->pid);
    const enum notice_kind kind = notice->kind;
    const bool is_aside = kind == NOTICE_CRASH || kind == NOTICE_DAMAGE;
    notice->path[sizeof notice->path - 1] = '\0';
    faults->any |= kind == NOTICE_BEGUN || kind == NOTICE_OVER;
    faults->has_finding |= kind == NOTICE_DAMAGE || notice->hang.is_hang;
    if (process && kind == NOTICE_RECORD)
        keep_record(faults, process, file);
    else if (process && !is_aside)
        take_fault(faults, process, notice, link, summary);
    else if (process && !notice->is_reported)
        cucheck_report_fault_(notice, process->record, process->record_size, summary, SUMMARY_SIZE);
    if ((is_aside || kind == NOTICE_OVER) && !notice->is_reported)
        send(link, summary, strlen(summary) + 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

/* Returns as recv does. */
static ssize_t receive_notice(struct faults *faults, int link)
{
    struct fault_notice notice;
    int file = -1;
    const ssize_t length = receive_with_file(link, &notice, sizeof notice, MSG_DONTWAIT, &file);
    if (length == sizeof notice)
        take_notice(faults, &notice, link, file);
    if (file >= 0)
        close(file);
    return length;
}

static void read_link(struct faults *faults, int link)
{
    ssize_t length;
    while ((length = receive_notice(faults, link)) == sizeof(struct fault_notice)) {
    }
    if (length < 0 && errno == EAGAIN)
        return;
    for (size_t i = 0; i < faults->count; i++) {
        if (faults->processes[i].link == link) {
            faults->processes[i].link = -1;
            report_unannounced(faults, &faults->processes[i]);
        }
    }
    close(link);
}

static void accept_links(struct faults *faults)
{
    for (int link; (link = accept_own_user(faults->listener)) >= 0;) {
        await_input(faults, link);
        read_link(faults, link);
    }
}

static struct process *writer_of(struct faults *faults, const char *name)
{
    if (!starts_with(name, name_prefix))
        return NULL;
    faults->any = true;
    return process_of(faults, (int)strtol(name + strlen(name_prefix), NULL, 10));
}

static void read_folder_events(struct faults *faults)
{
    _Alignas(struct inotify_event) char events[16384];
    for (ssize_t length; (length = read(faults->watcher, events, sizeof events)) > 0;) {
        for (const char *at = events; at < events + length;) {
            const struct inotify_event *const event = (const void *)at;
            struct process *const process = event->len ? writer_of(faults, event->name) : NULL;
            if (process && (event->mask & IN_CLOSE_WRITE) && !process->has_begun &&
                !process->reports_itself)
                report_unannounced(faults, process);
            at += sizeof *event + event->len;
        }
    }
}

/* Links first: what a process has said about its file comes before the file. */
void faults_update(struct faults *faults)
{
    struct epoll_event ready[64];
    accept_links(faults);
    const int count = epoll_wait(faults->events, ready, COUNT_OF(ready), 0);
    for (int i = 0; i < count; i++)
        if (ready[i].data.fd != faults->listener && ready[i].data.fd != faults->watcher)
            read_link(faults, ready[i].data.fd);
    read_folder_events(faults);
}

/* A process that ended before the signal may have been killed in a wait, long ago. */
void faults_tell_of_waits(struct faults *faults, int signal)
{
    struct process *const end = faults->processes + faults->count;
    char summary[SUMMARY_SIZE];
    for (struct process *each = faults->processes; each < end; each++)
        each->may_wait =
            each->record && !each->is_reported && !each->has_begun && kill(each->pid, 0) == 0;
    for (struct process *each = faults->processes; each < end; each++) {
        const struct fault_notice notice = {.kind = NOTICE_INTERRUPTED,
                                            .pid = each->pid,
                                            .rank = each->rank,
                                            .hang.signal = signal};
        if (each->may_wait)
            cucheck_report_fault_(&notice, each->record, each->record_size, summary, SUMMARY_SIZE);
    }
}

bool faults_are_under_way(const struct faults *faults)
{
    for (size_t i = 0; i < faults->count; i++)
        if (faults->processes[i].link >= 0)
            return true;
    return false;
}

bool faults_finish(struct faults *faults)
{
    faults_update(faults);
    DIR *const listing = opendir(faults->folder);
    bool has_dumps = false;
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        struct process *const process = writer_of(faults, entry->d_name);
        has_dumps |= process != NULL;
        if (process)
            report_unannounced(faults, process);
    }
    if (listing)
        closedir(listing);
    if (!faults->keep || !has_dumps)
        remove_tree(faults->folder);
    for (size_t i = 0; i < faults->count; i++)
        drop_record(&faults->processes[i]);
    free(faults->processes);
    return faults->has_finding || (faults->any && !faults->wants_no_dump);
}
