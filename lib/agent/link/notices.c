#include "agent/link/notices.h"

#include "agent/link/beside_exception.h"
#include "agent/link/run_link.h"
#include "agent/record/recorder.h"
#include "os/output.h"
#include "os/process.h"
#include "os/settings.h"
#include "util/dump_settings.h"

#include <stdatomic.h>
#include <unistd.h>

static fault_reporter *_Atomic reporter;

/* A forked child has no part in these. */
static atomic_int process_with_finding, summarised_process;
static char first_summary[SUMMARY_LINE_SIZE];

struct fault_notice new_notice(enum notice_kind kind)
{
    return (struct fault_notice){.version = PROTOCOL_VERSION,
                                 .kind = kind,
                                 .pid = getpid(),
                                 .place = place_in_job(environment),
                                 .may_be_requested = dumps_can_be_requested()};
}

void report_with(fault_reporter *own_reporter)
{
    reporter = own_reporter;
}

void announce_rank(void)
{
    if (rank_from(environment) < 0 || !is_one_of_ranks(environment))
        return;
    const struct fault_notice notice = new_notice(NOTICE_RANK);
    tell_run(&notice, NULL);
}

void share_record(int descriptor)
{
    const struct fault_notice notice = new_notice(NOTICE_RECORD);
    if (descriptor >= 0)
        give_run_file(&notice, descriptor);
}

/* False if nobody has reported it. */
static bool deliver(struct fault_notice *notice, char summary[SUMMARY_SIZE])
{
    fault_reporter *const own_reporter = reporter;
    summary[0] = '\0';
    if (own_reporter)
        own_reporter(notice, summary);
    notice->is_reported = own_reporter != NULL;
    const bool is_out = tell_run(notice, summary) || own_reporter;
    char *const line_end = strchr(summary, '\n');
    if (line_end) {
        *line_end = '\0';
        show_to_python(notice, line_end + 1);
    }
    return is_out;
}

/* A preview's summary gives way to that of the full report. */
static void keep_summary(const struct fault_notice *notice, const char summary[SUMMARY_SIZE])
{
    static bool is_final;
    if (!*summary || (is_final && summarised_process == notice->pid))
        return;
    is_final = notice->kind == NOTICE_OVER;
    FORMAT(first_summary, "%s", summary);
    summarised_process = notice->pid;
}

const char *fault_summary(void)
{
    return summarised_process == process_identity()->pid ? first_summary : "";
}

void deliver_fault(struct fault_notice *notice)
{
    char summary[SUMMARY_SIZE] = "";
    if (deliver(notice, summary))
        keep_summary(notice, summary);
    else
        print_warning("work on the GPU %s in process %d, which cannot reach `cucheck run`%s%.300s",
                      notice->hang.is_hang ? "hung" : "faulted", notice->pid,
                      notice->has_file ? "; its dump is " : "",
                      notice->has_file ? notice->path : "");
}

void deliver_crash(const struct crash *crash)
{
    struct fault_notice notice = new_notice(NOTICE_CRASH);
    char summary[SUMMARY_SIZE];
    notice.crash = *crash;
    deliver(&notice, summary);
}

void deliver_finding(struct fault_notice *notice)
{
    char summary[SUMMARY_SIZE];
    process_with_finding = notice->pid;
    if (!deliver(notice, summary))
        print_warning("%s in process %d, which cannot reach `cucheck run`",
                      notice->kind == NOTICE_DAMAGE ? "memory beside a buffer was overwritten"
                      : notice->kind == NOTICE_RACE ? "a wait is missing"
                                                    : "unwritten memory was read",
                      notice->pid);
}

void deliver_damage(const struct damage *damage)
{
    struct fault_notice notice = new_notice(NOTICE_DAMAGE);
    struct failed_call call = {0};
    if (intercept_current_call())
        recorder.describe(NULL, &call);
    notice.damage = *damage;
    notice.damage.site = call.site;
    deliver_finding(&notice);
}

void deliver_shortage(struct shortage_origin origin)
{
    struct fault_notice notice = new_notice(NOTICE_SHORTAGE);
    char summary[SUMMARY_SIZE];
    notice.shortage = origin;
    deliver(&notice, summary);
}

bool ask_reporter(const struct fault_notice *notice)
{
    fault_reporter *const own_reporter = reporter;
    char answer[SUMMARY_SIZE] = "";
    if (!tell_run(notice, answer) && own_reporter)
        own_reporter(notice, answer);
    return *answer != '\0';
}

bool has_delivered_finding(void)
{
    return process_with_finding == process_identity()->pid;
}
