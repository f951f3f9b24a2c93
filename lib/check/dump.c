/* A GPU core dump, a fault that left none, or what else the watcher has seen, as a source of
 * failures. */
#include "check/failure.h"

#include "check/error_paths.h"
#include "check/past_failure.h"
#include "os/clock.h"
#include "report/format.h"
#include "report/short_name.h"
#include "sink/log.h"

#include <cucheck/dump.h>

#include <stdlib.h>

static bool read_dump(struct dump *dump, const char *path)
{
    return core_open(&dump->core, path) && find_fault(&dump->core, &dump->fault);
}

static void keep_only_faulting_instruction(struct fault *fault)
{
    fault->has_block = fault->has_thread = fault->has_grid = false;
    fault->call_depth = fault->warps = fault->warps_here = 0;
}

static void report_kernel(struct dump *dump, const cucheck_sink *sink)
{
    /* Zeros in a hurried dump would read as thread 0 and null pointers. */
    const bool is_hurried = dump->notice && dump->notice->is_hurried;
    if (is_hurried)
        keep_only_faulting_instruction(&dump->fault);
    dump->snapshot = is_hurried ? NULL : malloc(sizeof *dump->snapshot);
    report_failure(&(struct failure){.library = CUCHECK_LIB_CUDA,
                                     .code = exception_of(dump->fault.exception)->status,
                                     .sink = sink,
                                     .seen = {.source = SOURCE_DUMP, .dump = dump}});
    free(dump->snapshot);
}

static void report_own_status(struct dump *dump, cucheck_status status, enum source source,
                              const cucheck_sink *sink)
{
    report_failure(&(struct failure){.library = CUCHECK_LIB_SELF,
                                     .code = (int)status,
                                     .sink = sink,
                                     .seen = {.source = source, .dump = dump}});
}

/* For a dump in which `read_dump` has found no fault. False if no kernel was running either. */
static bool report_running_kernels(struct dump *dump, const cucheck_sink *sink)
{
    const char *const problem = dump->core.problem;
    if (!starts_with(problem, NO_FAULT_RECORDED))
        return false;
    dump->core.problem = NULL;
    dump->hang_snapshot = read_hang_snapshot(&dump->core);
    const bool has_any = dump->hang_snapshot && dump->hang_snapshot->count;
    if (has_any)
        report_own_status(dump, CUCHECK_ERROR_HANG, SOURCE_HANG, sink);
    free(dump->hang_snapshot);
    dump->core.problem = problem;
    return has_any;
}

static void report_hang(struct dump *dump)
{
    if (core_open(&dump->core, dump->notice->has_file ? dump->notice->path : ""))
        dump->hang_snapshot = read_hang_snapshot(&dump->core);
    report_own_status(dump, CUCHECK_ERROR_HANG, SOURCE_HANG, NULL);
    free(dump->hang_snapshot);
    core_close(&dump->core);
}

static void report_long_wait(struct dump dump)
{
    const long long long_wait_ms = 1000;
    struct fault_notice notice = *dump.notice;
    dump.notice = &notice;
    if (dump.record)
        find_waiters(dump.record, rough_monotonic_ms(), long_wait_ms, &notice.hang);
    if (notice.hang.count)
        report_hang(&dump);
}

cucheck_status cucheck_report_dump(const char *path, int pid, int rank, const cucheck_sink *sink)
{
    struct dump dump = {.pid = pid, .rank = rank};
    char message[MAX_STRING];
    const bool has_fault = read_dump(&dump, path ? path : "");
    if (has_fault)
        report_kernel(&dump, sink);
    const bool readable = has_fault || report_running_kernels(&dump, sink);
    if (!readable)
        report_failure(&(struct failure){
            .library = CUCHECK_LIB_SELF,
            .code = CUCHECK_ERROR_BAD_DUMP,
            .sink = sink,
            .message = FORMAT(message, "cannot read \"%.1500s\" as a GPU core dump: %s",
                              path ? path : "", dump.core.problem),
            .seen.source = SOURCE_FILE});
    core_close(&dump.core);
    return readable ? CUCHECK_OK : already_reported(CUCHECK_ERROR_BAD_DUMP);
}

static void summarise(const cucheck_report *report, struct text *summary)
{
    text_printf(summary, "%s (%d)", cucheck_name(report->library, report->code), report->code);
    if (*report->texts[CUCHECK_TEXT_FILE])
        text_printf(summary, " at %s:%lld", report->texts[CUCHECK_TEXT_FILE],
                    report->numbers[CUCHECK_NUMBER_LINE]);
    text_add(summary, " in kernel ");
    add_short_name(summary, report->texts[CUCHECK_TEXT_KERNEL]);
}

static void summarise_suspect(const cucheck_report *report, struct text *summary)
{
    size_t index = 0;
    const cucheck_note *suspect = NULL;
    while ((suspect = cucheck_report_note(report, index)) && strcmp(suspect->label, "suspect") != 0)
        index++;
    const cucheck_frame *const frame = cucheck_report_note_frame(report, index, 0);
    if (!suspect)
        return;
    text_printf(summary, "%s (%d), whose first suspect is %.*s",
                cucheck_name(report->library, report->code), report->code,
                (int)strcspn(suspect->text, "<(,"), suspect->text);
    if (frame && *frame->file)
        text_printf(summary, ", launched at %s:%d", frame->file, frame->line);
}

static void report_fault(struct dump *dump, struct text *summary)
{
    const struct fault_notice *const notice = dump->notice;
    if (read_dump(dump, notice->has_file ? notice->path : "")) {
        report_kernel(dump, NULL);
        if (cucheck_last_report())
            summarise(cucheck_last_report(), summary);
    } else if (!may_be_on_request(notice) || !report_running_kernels(dump, NULL)) {
        report_failure(
            &(struct failure){.library = notice->status ? CUCHECK_LIB_CUDA : CUCHECK_LIB_SELF,
                              .code = notice->status ? notice->status : CUCHECK_ERROR_GPU_FAULT,
                              .seen = {.source = SOURCE_LOST_DUMP, .dump = dump}});
        if (cucheck_last_report())
            summarise_suspect(cucheck_last_report(), summary);
    }
    core_close(&dump->core);
}

void cucheck_report_fault_(const void *given, const void *record, size_t record_size, char *summary,
                           size_t size)
{
    const struct fault_notice *const notice = given;
    const struct record *const kept = record_size == sizeof *kept ? record : NULL;
    struct dump dump = {.pid = notice->pid,
                        .rank = notice->place.rank,
                        .notice = notice,
                        .record = kept && kept->version == PROTOCOL_VERSION ? kept : NULL};
    struct text text = text_in(summary, size);
    if (take_error_path_notice(&dump, &text) || take_past_failure_notice(&dump, &text))
        return;
    set_last_report(NULL); /* so the command can tell if there is one */
    if (notice->kind == NOTICE_CRASH) {
        if (dump.record)
            report_own_status(&dump, CUCHECK_ERROR_SEGFAULT, SOURCE_CRASH, NULL);
    } else if (notice->kind == NOTICE_DAMAGE) {
        report_own_status(&dump, CUCHECK_ERROR_OVERRUN, SOURCE_DAMAGE, NULL);
    } else if (notice->kind == NOTICE_RACE || notice->kind == NOTICE_UNWRITTEN) {
        if (dump.record)
            report_own_status(&dump,
                              notice->kind == NOTICE_RACE ? CUCHECK_ERROR_UNORDERED
                                                          : CUCHECK_ERROR_UNWRITTEN,
                              SOURCE_ACCESS, NULL);
    } else if (notice->kind == NOTICE_SHORTAGE) {
        if (dump.record)
            report_failure(&(struct failure){.library = CUCHECK_LIB_CUDA,
                                             .code = cudaErrorMemoryAllocation,
                                             .seen = {.source = SOURCE_SHORTAGE, .dump = &dump}});
    } else if (notice->kind == NOTICE_INTERRUPTED) {
        report_long_wait(dump);
    } else if (notice->hang.is_hang) {
        report_hang(&dump);
    } else {
        report_fault(&dump, &text);
    }
    if (cucheck_last_report() && !is_default_log_silent()) {
        text_add(&text, "\n");
        format_text(cucheck_last_report(), STYLE_PLAIN, &text);
    }
}
