#include "run_faults.h"

#include "child.h"
#include "command.h"
#include "sweep/observer.h"
#include "util/dump_settings.h"
#include "util/messages.h"

#include <cucheck.h>

#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <unistd.h>

static void await_input(const struct faults *faults, int descriptor)
{
    epoll_ctl(faults->events, EPOLL_CTL_ADD, descriptor,
              &(struct epoll_event){.events = EPOLLIN, .data.fd = descriptor});
}

static bool open_socket(struct faults *faults)
{
    char name[64];
    unsigned long long number = 0;
    if (getrandom(&number, sizeof number, 0) != sizeof number)
        return false;
    faults->listener = listen_as(FORMAT(name, "cucheck-run.%016llx", number), SOCK_NONBLOCK);
    return faults->listener >= 0 && setenv(RUN_VARIABLE, name, 1) == 0;
}

/* Without one, the program still runs, and has the record. */
static void make_folder(struct faults *faults)
{
    const char *const problem = explain_dump_switch(read_dump_switch());
    const char *const overruled = find_overruled_setting();
    FORMAT(faults->folder, "%s/cucheck-run.XXXXXX", temporary_folder());
    if (!mkdtemp(faults->folder)) {
        complain("a faulting kernel will not be named: cannot make a folder for dumps in %s: %s",
                 temporary_folder(), strerror(errno));
        faults->folder[0] = '\0';
        return;
    }
    setenv(RUN_FOLDER_VARIABLE, faults->folder, 1);
    if (problem)
        complain("a faulting kernel will not be named: %s", problem);
    else if (getenv(DUMP_FILE_VARIABLE))
        complain("ignoring " DUMP_FILE_VARIABLE "; use --keep to keep the dumps");
    if (overruled)
        complain("%s", overruled);
}

bool faults_prepare(struct faults *faults)
{
    faults->events = epoll_create1(EPOLL_CLOEXEC);
    if (faults->events < 0 || !open_socket(faults)) {
        complain("cannot open a socket for the program's processes: %s", strerror(errno));
        return false;
    }
    await_input(faults, faults->listener);
    unsetenv(RUN_FOLDER_VARIABLE); /* an outer run's */
    if (!faults->wants_no_dump)
        make_folder(faults);
    return true;
}

static void report(struct job *job, const struct process *process,
                   const struct fault_notice *notice, char summary[SUMMARY_SIZE])
{
    if (notice->is_reported)
        return;
    cucheck_report_fault_(notice, process->record, sizeof *process->record, summary, SUMMARY_SIZE);
    const cucheck_report *const made = cucheck_last_report();
    const size_t length = made ? cucheck_format_report(made, CUCHECK_FORMAT_JSON, NULL, 0) : 0;
    char *const text = length ? malloc(length + 1) : NULL;
    if (text)
        job_add_report(job, process->pid, text,
                       cucheck_format_report(made, CUCHECK_FORMAT_JSON, text, length + 1));
    free(text);
}

static void end_fault(const struct faults *faults, struct process *process,
                      const struct fault_notice *notice)
{
    const bool is_in_folder = *faults->folder && starts_with(notice->path, faults->folder) &&
                              !strstr(notice->path + strlen(faults->folder), "..");
    if (notice->has_file && faults->keep)
        complain("kept the dump as %s", notice->path);
    else if (is_in_folder)
        unlink(notice->path);
    process->link = -1;
    free(process->begun);
    process->begun = NULL;
}

/* All that can be said for a process that says nothing more. */
static void report_cut_short(const struct faults *faults, struct process *process)
{
    char summary[SUMMARY_SIZE];
    struct fault_notice notice = *process->begun;
    notice.kind = NOTICE_OVER;
    notice.ending = ENDED_WITH_PROCESS;
    notice.has_file = access(notice.path, F_OK) == 0;
    report(faults->job, process, &notice, summary);
    end_fault(faults, process, &notice);
}

static void begin_fault(struct process *process, const struct fault_notice *notice, int link)
{
    if (!process->begun)
        process->begun = malloc(sizeof *notice);
    if (process->begun)
        *process->begun = *notice;
    process->link = process->begun ? link : -1;
}

static void take_error_path_notice(struct faults *faults, const struct process *process,
                                   const struct fault_notice *notice, int link)
{
    char answer[SUMMARY_SIZE] = "";
    if (notice->kind == NOTICE_CANDIDATE)
        cucheck_report_fault_(notice, process->record, sizeof *process->record, answer,
                              sizeof answer);
    else
        report(faults->job, process, notice, answer);
    if (notice->kind == NOTICE_INJECTED)
        observe_event(&faults->injection, "injected");
    if (notice->kind == NOTICE_LEAK && *answer && !notice->leak.is_excused) {
        faults->has_finding = true;
        observe_leak(&faults->injection, process->record, &notice->leak);
    }
    send(link, answer, strlen(answer) + 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

static void take_notice(struct faults *faults, struct fault_notice *notice, int link, int file)
{
    char summary[SUMMARY_SIZE] = "";
    const enum notice_kind kind = notice->kind;
    const bool is_fault = kind == NOTICE_BEGUN || kind == NOTICE_PREVIEW || kind == NOTICE_OVER;
    notice->path[sizeof notice->path - 1] = '\0';
    notice->place.job[sizeof notice->place.job - 1] = '\0';
    if (is_fault && !faults->has_fault)
        observe_event(&faults->injection, "fault");
    faults->has_fault |= is_fault;
    faults->has_finding |= kind == NOTICE_DAMAGE || notice->hang.is_hang;
    struct process *const process = job_meet(faults->job, notice);
    if (!process || kind == NOTICE_RANK)
        return;
    if (is_rank(process))
        notice->place = process->place; /* it may have had none from its launcher */
    process->has_faulted |= is_fault;
    if (kind == NOTICE_RECORD) {
        map_record(process, file);
        injection_keep_record(&faults->injection, file);
        process->has_faulted = process->has_hung = false; /* it may be another program by now */
    } else if (kind == NOTICE_CANDIDATE || kind == NOTICE_INJECTED || kind == NOTICE_LEAK) {
        take_error_path_notice(faults, process, notice, link);
    } else if (kind == NOTICE_BEGUN) {
        begin_fault(process, notice, link);
        if (notice->hang.is_hang)
            job_note_hang(faults->job, process);
    } else {
        report(faults->job, process, notice, summary);
        if (kind == NOTICE_OVER)
            end_fault(faults, process, notice);
        send(link, summary, strlen(summary) + 1, MSG_NOSIGNAL | MSG_DONTWAIT);
    }
}

/* A process in a container of its own knows itself by another pid. */
static int pid_behind(int link)
{
    struct ucred peer = {0};
    getsockopt(link, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    return peer.pid;
}

/* Returns false once the link has ended. */
static bool receive_notices(struct faults *faults, int link)
{
    static union {
        struct fault_notice notice;
        char text[MAX_REPORT_MESSAGE];
    } message;
    for (;;) {
        int file = -1;
        const ssize_t length =
            receive_with_file(link, &message, sizeof message, MSG_DONTWAIT, &file);
        const bool is_report = length > 0 && message.text[0] == '{';
        const bool is_notice =
            length == sizeof message.notice && message.notice.version == PROTOCOL_VERSION;
        if (length < 0 && errno == EAGAIN)
            return true;
        if (is_notice && pid_behind(link) > 0)
            message.notice.pid = pid_behind(link);
        if (is_report)
            observe_event(&faults->injection, "report");
        if (is_report)
            job_add_report(faults->job, pid_behind(link), message.text, (size_t)length);
        else if (is_notice)
            take_notice(faults, &message.notice, link, file);
        else if (length > 0)
            complain("ignoring a process that has another release of libcucheck");
        if (file >= 0)
            close(file);
        if (!is_report && !is_notice)
            return false;
    }
}

static void read_link(struct faults *faults, int link)
{
    if (receive_notices(faults, link))
        return;
    EACH_PROCESS (each, &faults->job->processes)
        if (each->link == link)
            report_cut_short(faults, each);
    close(link);
}

static void read_open_links(struct faults *faults)
{
    struct epoll_event ready[64];
    int count = 0;
    do {
        count = epoll_wait(faults->events, ready, COUNT_OF(ready), 0);
        for (int i = 0; i < count; i++)
            if (ready[i].data.fd != faults->listener)
                read_link(faults, ready[i].data.fd);
    } while (count == COUNT_OF(ready));
}

/* What was sent before a link was made is read before it, or a child could be taken for the rank
 * that started it. */
static void accept_links(struct faults *faults)
{
    for (int link; (link = accept_own_user(faults->listener)) >= 0;) {
        read_open_links(faults);
        await_input(faults, link);
        read_link(faults, link);
    }
}

/* A process that calls exit has told of that itself. */
static void report_last_shortage(struct faults *faults, const struct process *process)
{
    char summary[SUMMARY_SIZE];
    const struct record *const record = process->record;
    const bool is_program = process->pid == faults->job->program;
    if (!record || record->last.exit_us || process->has_faulted || process->link >= 0 ||
        process->wait_status == 0 ||
        !is_unrecovered(&record->shortage, moment_now(record), process->wait_status > 0))
        return;
    /* Any other process loses its record as soon as it is known to be gone. */
    if (is_program ? faults->has_programs_shortage || !read_process_status(process->pid).is_gone
                   : !process->gone_us)
        return;
    faults->has_programs_shortage |= is_program;
    report(faults->job, process,
           &(struct fault_notice){.version = PROTOCOL_VERSION,
                                  .kind = NOTICE_SHORTAGE,
                                  .pid = process->pid,
                                  .place = process->place,
                                  .shortage = {record->shortage.site, record->shortage.time_us}},
           summary);
}

void faults_update(struct faults *faults)
{
    accept_links(faults);
    read_open_links(faults);
    EACH_PROCESS (each, &faults->job->processes)
        report_last_shortage(faults, each);
}

void faults_tell_of_waits(struct faults *faults, int signal)
{
    char summary[SUMMARY_SIZE];
    EACH_PROCESS (each, &faults->job->processes) {
        const struct fault_notice notice = {.version = PROTOCOL_VERSION,
                                            .kind = NOTICE_INTERRUPTED,
                                            .pid = each->pid,
                                            .place = each->place,
                                            .hang.signal = signal};
        if (each->record && !each->has_faulted)
            report(faults->job, each, &notice, summary);
    }
}

void faults_finish(const struct faults *faults)
{
    if (faults->keep)
        rmdir(faults->folder); /* which fails if it holds a dump */
    else if (*faults->folder)
        remove_tree(faults->folder);
}
