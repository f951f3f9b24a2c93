/* A GPU core dump, or a fault that left none, as a source of failures. */
#include "check/failure.h"

#include <cucheck/dump.h>

static bool read_dump(struct dump *dump, const char *path)
{
    return core_open(&dump->core, path) && find_fault(&dump->core, &dump->fault);
}

static void report_kernel(struct dump *dump, const cucheck_sink *sink)
{
    report_failure(&(struct failure){.library = CUCHECK_LIB_CUDA,
                                     .code = exception_of(dump->fault.exception)->status,
                                     .sink = sink,
                                     .seen = {.source = SOURCE_DUMP, .dump = dump}});
}

cucheck_status cucheck_report_dump(const char *path, int pid, int rank, const cucheck_sink *sink)
{
    struct dump dump = {.pid = pid, .rank = rank};
    char message[MAX_STRING];
    const bool readable = read_dump(&dump, path ? path : "");
    if (readable)
        report_kernel(&dump, sink);
    else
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
    text_printf(summary, " in kernel %.200s", report->texts[CUCHECK_TEXT_KERNEL]);
}

void cucheck_report_fault_(const void *given, char *summary, size_t size)
{
    const struct fault_notice *const notice = given;
    struct dump dump = {.pid = notice->pid, .rank = notice->rank, .notice = notice};
    struct text text = text_in(summary, size);
    if (read_dump(&dump, notice->has_file ? notice->path : "")) {
        report_kernel(&dump, NULL);
        if (cucheck_last_report())
            summarise(cucheck_last_report(), &text);
    } else {
        report_failure(&(struct failure){.library = CUCHECK_LIB_CUDA,
                                         .code = notice->status ? notice->status : cudaErrorUnknown,
                                         .seen = {.source = SOURCE_LOST_DUMP, .dump = &dump}});
    }
    core_close(&dump.core);
}
