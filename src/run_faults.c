#include "run_faults.h"

#include "child.h"
#include "command.h"
#include "sweep/observer.h"
#include "util/dump_settings.h"
#include "util/messages.h"

#include <cucheck.h>

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/wait.h>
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

/* Returns whether the report was expected. `pid` is that of a process whose log is to have it. */
static bool take_last_report(struct faults *faults, int pid)
{
    const cucheck_report *const made = cucheck_last_report();
    const size_t length = made ? cucheck_format_report(made, CUCHECK_FORMAT_JSON, NULL, 0) : 0;
    char *const text = length ? malloc(length + 1) : NULL;
    if (!text)
        return false;
    cucheck_format_report(made, CUCHECK_FORMAT_JSON, text, length + 1);
    if (pid)
        job_add_report(faults->job, pid, text, length);
    const bool is_expected = meets_expectation(&faults->expected, text, length);
    free(text);
    return is_expected;
}

static bool is_about_fault(enum notice_kind kind)
{
    return kind == NOTICE_BEGUN || kind == NOTICE_PREVIEW || kind == NOTICE_OVER;
}

/* One that is not proved comes only from a process that has failed by itself. */
static bool is_finding(const struct fault_notice *notice)
{
    return notice->kind == NOTICE_DAMAGE || notice->kind == NOTICE_RACE ||
           (notice->kind == NOTICE_UNWRITTEN && notice->unwritten.is_proved);
}

/* Returns whether the report was expected. A process that has made its own has just sent a copy. */
static bool report(struct faults *faults, const struct process *process,
                   const struct fault_notice *notice, char summary[SUMMARY_SIZE])
{
    /* A job's account has a process's last failure already. */
    const bool is_note =
        notice->kind == NOTICE_PAST_FAILURE && notice->failure.verdict != FAILURE_UNREAD;
    bool is_expected = faults->was_copy_expected;
    if (!notice->is_reported) {
        cucheck_report_fault_(notice, process->record, sizeof *process->record, summary,
                              SUMMARY_SIZE);
        is_expected = take_last_report(faults, is_note ? 0 : process->pid);
    }
    faults->has_expected_fault |= is_expected && is_about_fault(notice->kind);
    faults->has_finding |= is_finding(notice) && !is_expected;
    return is_expected;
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
static void report_cut_short(struct faults *faults, struct process *process)
{
    char summary[SUMMARY_SIZE];
    struct fault_notice notice = *process->begun;
    notice.kind = NOTICE_OVER;
    notice.ending = ENDED_WITH_PROCESS;
    notice.has_file = access(notice.path, F_OK) == 0;
    report(faults, process, &notice, summary);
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
    bool is_expected = false;
    if (notice->kind == NOTICE_CANDIDATE)
        cucheck_report_fault_(notice, process->record, sizeof *process->record, answer,
                              sizeof answer);
    else
        is_expected = report(faults, process, notice, answer);
    if (notice->kind == NOTICE_INJECTED)
        observe_event(&faults->injection, "injected");
    if (notice->kind == NOTICE_LEAK && *answer && !notice->leak.is_excused) {
        faults->has_finding |= !is_expected;
        observe_leak(&faults->injection, process->record, &notice->leak);
    }
    send(link, answer, strlen(answer) + 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

void faults_judge_start(struct faults *faults)
{
    char answer[SUMMARY_SIZE] = "";
    const struct fault_notice *const notice = strict_find_no_start(&faults->strict);
    if (notice)
        cucheck_report_fault_(notice, NULL, 0, answer, sizeof answer);
    if (*answer && !take_last_report(faults, 0))
        faults->has_finding = faults->has_no_start = true;
}

/* After a fault or a hang, the process has a better reason to fail. An injected failure has had its
 * note, but only a second one shows a test that the program took it for a failure. */
static bool needs_last_failure(const struct faults *faults, const struct process *process,
                               const struct past_failure *failure)
{
    return !process->has_faulted && faults->injection.sweep_file < 0 &&
           (!failure->is_injected || faults->expected.count);
}

static void take_strict_notice(struct faults *faults, const struct process *process,
                               const struct fault_notice *notice, int link)
{
    char answer[SUMMARY_SIZE] = "";
    const struct past_failure *const failure = &notice->failure;
    if (notice->kind == NOTICE_NO_START) {
        strict_note_no_start(&faults->strict, notice);
    } else if (notice->kind == NOTICE_VERDICT) {
        faults_judge_start(faults);
        FORMAT(answer, "%s", faults->has_finding || faults->has_fault ? "yes" : "");
    } else if (failure->verdict != FAILURE_WAS_LAST ||
               needs_last_failure(faults, process, failure)) {
        const bool is_expected = report(faults, process, notice, answer);
        faults->has_finding |= *answer && failure->verdict == FAILURE_UNREAD && !is_expected;
    }
    send(link, answer, strlen(answer) + 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

static void take_notice(struct faults *faults, struct fault_notice *notice, int link, int file)
{
    char summary[SUMMARY_SIZE] = "";
    const enum notice_kind kind = notice->kind;
    const bool is_fault = is_about_fault(kind);
    notice->path[sizeof notice->path - 1] = '\0';
    notice->place.job[sizeof notice->place.job - 1] = '\0';
    if (is_fault && !faults->has_fault)
        observe_event(&faults->injection, "fault");
    faults->has_fault |= is_fault;
    faults->has_hang |= notice->hang.is_hang;
    faults->strict.callers += kind == NOTICE_RECORD;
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
    } else if (kind == NOTICE_PAST_FAILURE || kind == NOTICE_NO_START || kind == NOTICE_VERDICT) {
        take_strict_notice(faults, process, notice, link);
    } else if (kind == NOTICE_BEGUN) {
        begin_fault(process, notice, link);
        if (notice->hang.is_hang)
            job_note_hang(faults->job, process);
    } else {
        report(faults, process, notice, summary);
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

static void take_copy_of_report(struct faults *faults, int link, const char *text, size_t length)
{
    observe_event(&faults->injection, "report");
    job_add_report(faults->job, pid_behind(link), text, length);
    faults->was_copy_expected = meets_expectation(&faults->expected, text, length);
    /* The notice that ends a fault has an older link, and so may be read before this. */
    const struct process *const process = find_process(&faults->job->processes, pid_behind(link));
    faults->has_expected_fault |= faults->was_copy_expected && process && process->has_faulted;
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
            take_copy_of_report(faults, link, message.text, (size_t)length);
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
    report(faults, process,
           &(struct fault_notice){.version = PROTOCOL_VERSION,
                                  .kind = NOTICE_SHORTAGE,
                                  .pid = process->pid,
                                  .place = process->place,
                                  .shortage = {record->shortage.site, record->shortage.time_us}},
           summary);
}

/* One that is killed from outside has not ended badly by itself. */
static bool is_bad_ending(int status)
{
    if (status == UNKNOWN_STATUS || !WIFSIGNALED(status))
        return status > 0;
    const int signal = WTERMSIG(status);
    return signal == SIGABRT || signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE ||
           signal == SIGILL || signal == SIGTRAP;
}

/* A process that calls exit has told of that itself. */
static void report_last_failure(struct faults *faults, struct process *process, int status)
{
    char answer[SUMMARY_SIZE];
    const struct record *const record = process->record;
    if (!record || !record->last.is_unexplained || process->has_last_failure_note ||
        !is_bad_ending(status) || !needs_last_failure(faults, process, &record->last.call))
        return;
    process->has_last_failure_note = true;
    struct fault_notice notice = {.version = PROTOCOL_VERSION,
                                  .kind = NOTICE_PAST_FAILURE,
                                  .pid = process->pid,
                                  .place = process->place,
                                  .failure = record->last.call};
    notice.failure.verdict = FAILURE_WAS_LAST; /* whatever the program has written over it */
    report(faults, process, &notice, answer);
}

/* A process that calls exit has told of these itself. */
static void report_kept_findings(struct faults *faults, struct process *process, int status)
{
    char answer[SUMMARY_SIZE];
    const struct record *const record = process->record;
    if (!record || process->has_kept_findings_reported)
        return;
    process->has_kept_findings_reported = true;
    struct fault_notice notice = {.version = PROTOCOL_VERSION,
                                  .kind = NOTICE_RACE,
                                  .pid = process->pid,
                                  .place = process->place,
                                  .race = record->last.early_read};
    if (record->last.has_early_read)
        report(faults, process, &notice, answer);
    notice.kind = NOTICE_UNWRITTEN;
    for (size_t i = 0; i < record->last.doubts.count && i < KEPT_DOUBTS; i++) {
        notice.unwritten = record->last.doubts.each[i];
        if (process->has_faulted ? notice.unwritten.is_unfinished : is_bad_ending(status))
            report(faults, process, &notice, answer);
    }
}

void faults_update(struct faults *faults, const int *status)
{
    accept_links(faults);
    read_open_links(faults);
    EACH_PROCESS (each, &faults->job->processes) {
        const bool is_program = each->pid == faults->job->program;
        report_last_shortage(faults, each);
        if (is_program ? status == NULL : each->gone_us <= 0)
            continue;
        const int ending = is_program ? *status : each->wait_status;
        report_last_failure(faults, each, ending);
        report_kept_findings(faults, each, ending);
    }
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
            report(faults, each, &notice, summary);
    }
}

void faults_finish(const struct faults *faults)
{
    if (faults->keep)
        rmdir(faults->folder); /* which fails if it holds a dump */
    else if (*faults->folder)
        remove_tree(faults->folder);
}
