/* From facts to causes and hints. A cause is only ever something that was observed. */
#include "diagnose/facts.h"

#include "platform/driver.h"

#include <cucheck/check.h>

#include <stdlib.h>

struct case_file {
    const struct facts *facts;
    cucheck_report *report;
    const struct logged_failure *latest; /* NULL for an empty log */
    enum attribution attribution;        /* of `latest` */
    bool hidden;                         /* the status hides what failed */
    char called[64];
};

static bool is_status(const struct case_file *file, int code)
{
    return is_cuda_status(file->report->library) && file->report->code == code;
}

enum { SENTENCE_SIZE = 640 };

static const char *retell(const struct logged_failure *failure, char sentence[SENTENCE_SIZE])
{
    struct text text = text_in(sentence, SENTENCE_SIZE);
    const char *const twin = runtime_twin(failure->function);
    if (!failure->function[0])
        text_add(&text, "the runtime refused a call");
    else if (is_launch(failure))
        text_add(&text, "a kernel launch failed");
    else
        text_printf(&text, "%s%s%s%s returned %s", failure->function, twin ? " (as in " : "",
                    twin ? twin : "", twin ? ")" : "",
                    cucheck_name(CUCHECK_LIB_DRIVER, failure->code));
    if (failure->reason[0])
        text_printf(&text, ": %s", failure->reason);
    return sentence;
}

static bool start_failure(const struct case_file *file)
{
    const struct facts *const facts = file->facts;
    const int status = facts->start_status;
    struct finding finding;
    if (status == 0)
        return false;
    if (explain_start(&facts->machine, status,
                      (int)file->report->numbers[CUCHECK_NUMBER_RUNTIME_VERSION], &finding)) {
        report_add_cause(file->report, "%s", finding.text);
        report_add_hint(file->report, "%s", finding.fix);
    } else if (file->hidden || file->report->code == CU_OUT_OF_MEMORY ||
               file->report->code == CU_INVALID_DEVICE) {
        report_add_cause(file->report, "CUDA did not start in this process: %s",
                         cucheck_driver_string(status));
        report_add_hint(file->report, "run `cucheck doctor` in the same environment");
    }
    return true;
}

static bool host_callback(const struct case_file *file)
{
    if (file->facts->context_status != CU_NOT_PERMITTED ||
        !(file->hidden || is_status(file, CU_NOT_PERMITTED)))
        return false;
    report_add_cause(file->report, "this thread is inside a stream callback or host function, "
                                   "where the driver refuses every call");
    report_add_hint(file->report, "hand the work to another thread");
    return true;
}

static bool poisoned_context(const struct case_file *file)
{
    cucheck_report *const report = file->report;
    const bool shows_fault = is_cuda_status(report->library) && is_fault(report->code);
    int fault = file->facts->context_status;
    /* After cudaDeviceReset there is no context to ask, but making a new one still fails. */
    if (!is_fault(fault) && file->latest && is_status(file, CU_DEVICE_UNAVAILABLE))
        fault = file->latest->code;
    if (!is_fault(fault) ||
        !(shows_fault || file->hidden || is_status(file, CU_DEVICE_UNAVAILABLE)))
        return false;

    report->numbers[CUCHECK_NUMBER_CONTEXT_FAULT] = fault;
    /* An asynchronous launch can be the first to notice an earlier kernel's fault. */
    const bool by_this_launch = file->facts->launches_block && file->attribution == THIS_CALL &&
                                file->latest && is_launch(file->latest) &&
                                !file->latest->already_poisoned;
    /* A library call that computes may have run the faulting kernel itself. */
    const bool may_be_this_call =
        file->hidden && !strstr(file->called, "Create") && !strstr(file->called, "Plan");
    if (by_this_launch)
        report_add_cause(report,
                         "the context was healthy before this launch, and faulted during it");
    else if (may_be_this_call)
        report_add_cause(
            report, "work on the GPU, from this call or an earlier one, faulted with %s (%d): %s",
            cucheck_name(CUCHECK_LIB_CUDA, fault), fault,
            cucheck_description(CUCHECK_LIB_CUDA, fault));
    else
        report_add_cause(report,
                         "earlier work on the GPU faulted with %s (%d): %s; this line is only "
                         "where the fault surfaced",
                         cucheck_name(CUCHECK_LIB_CUDA, fault), fault,
                         cucheck_description(CUCHECK_LIB_CUDA, fault));
    report_add_cause(report, "the context is poisoned: the process must restart to use CUDA again, "
                             "and cudaDeviceReset does not help");
    report_add_hint(report, "%s", cucheck_hint(CUCHECK_LIB_CUDA, fault));
    return true;
}

static const char *format_bytes(size_t bytes, char buffer[32])
{
    const double mib = (double)bytes / (1024.0 * 1024.0);
    return mib < 1024 ? format_into(buffer, 32, "%.0f MiB", mib)
                      : format_into(buffer, 32, "%.1f GiB", mib / 1024);
}

enum { AMOUNTS_SIZE = 80 };

static const char *record_memory(const struct case_file *file, char amounts[AMOUNTS_SIZE])
{
    const struct facts *const facts = file->facts;
    char free_text[32];
    char total_text[32];
    file->report->numbers[CUCHECK_NUMBER_FREE_BYTES] = (long long)facts->free_bytes;
    file->report->numbers[CUCHECK_NUMBER_TOTAL_BYTES] = (long long)facts->total_bytes;
    return format_into(amounts, AMOUNTS_SIZE, "%s free of %s",
                       format_bytes(facts->free_bytes, free_text),
                       format_bytes(facts->total_bytes, total_text));
}

static bool is_host_allocation(const char *function)
{
    static const char *const pinning[] = {"cudaMallocHost", "cudaHostAlloc",  "cudaHostRegister",
                                          "cuMemAllocHost", "cuMemHostAlloc", "cuMemHostRegister"};
    for (size_t i = 0; i < COUNT_OF(pinning); i++)
        if (strcmp(function, pinning[i]) == 0)
            return true;
    return false;
}

static bool out_of_memory(const struct case_file *file)
{
    const struct facts *const facts = file->facts;
    cucheck_report *const report = file->report;
    const bool logged =
        file->attribution != NOT_THIS_CALL && file->latest->code == CU_OUT_OF_MEMORY;
    const bool inside = file->hidden && logged && file->attribution == THIS_CALL;
    const size_t nearly_none = (size_t)64 << 20U;
    const bool nearly_full = facts->has_memory && facts->free_bytes < nearly_none;
    const bool says_so =
        cucheck_classify(report->library, report->code) == CUCHECK_CLASS_OUT_OF_MEMORY;
    const bool certain =
        is_status(file, CU_OUT_OF_MEMORY) || inside || (file->hidden && says_so && nearly_full);
    if (certain && (is_host_allocation(file->called) ||
                    (logged && is_host_allocation(file->latest->function)))) {
        report_add_cause(report, "the host, not the GPU, could not supply page-locked memory");
        report_add_hint(report,
                        "pin less at a time, and check the host's free memory and `ulimit -l`");
        return true;
    }
    if (!facts->has_memory || !(certain || (file->hidden && (nearly_full || logged))))
        return false;

    char amounts[AMOUNTS_SIZE];
    record_memory(file, amounts);
    if (!certain)
        report_add_hint(report, "the GPU may be out of memory: it has %s", amounts);
    else if (inside)
        report_add_cause(report,
                         "the GPU has too little memory: %s; inside the call, %s failed for "
                         "that reason",
                         amounts, file->latest->function);
    else
        report_add_cause(report, "the GPU has too little memory for this call: %s", amounts);
    report_add_hint(report, "%s", cucheck_hint(CUCHECK_LIB_CUDA, CU_OUT_OF_MEMORY));
    return true;
}

static void no_code_for_device(const struct case_file *file)
{
    const long long *const numbers = file->report->numbers;
    const char *const architectures = file->facts->architectures;
    const long long sm = numbers[CUCHECK_NUMBER_DEVICE_SM];
    if (is_status(file, CU_UNSUPPORTED_PTX) && numbers[CUCHECK_NUMBER_DRIVER_VERSION] > 0) {
        char built[64] = "";
        if (numbers[CUCHECK_NUMBER_RUNTIME_VERSION] > numbers[CUCHECK_NUMBER_DRIVER_VERSION])
            FORMAT(built, ", and this file was built with CUDA %d.%d",
                   MAJOR_MINOR(numbers[CUCHECK_NUMBER_RUNTIME_VERSION]));
        report_add_cause(file->report, "the driver compiles PTX from CUDA %d.%d at the newest%s",
                         MAJOR_MINOR(numbers[CUCHECK_NUMBER_DRIVER_VERSION]), built);
    }
    if (!is_status(file, CU_NO_BINARY_FOR_GPU) || sm < 0)
        return;
    char built[256];
    struct text text = text_in(built, sizeof built);
    bool built_for_device = false;
    char *end = NULL;
    for (const char *at = architectures; *at; at = end + (*end != '\0')) {
        const long architecture = strtol(at, &end, 10) / 10;
        built_for_device |= architecture == sm;
        text_printf(&text, "%ssm_%ld", text.length ? ", " : "; this file was compiled for ",
                    architecture);
    }
    /* If this file does cover the device, the kernel is in another, and the list would mislead. */
    report_add_cause(file->report, "there is no code for this GPU, which is sm_%lld%s", sm,
                     built_for_device ? "" : built);
    report_add_hint(file->report,
                    "compile the kernel with -arch=sm_%lld, or add %lld to "
                    "CMAKE_CUDA_ARCHITECTURES",
                    sm, sm);
}

/* The newest logged failure with a status in the range, or NULL. */
static const struct logged_failure *find_logged(const struct driver_log *log, int first, int last,
                                                int except)
{
    for (size_t i = log->count; i-- > 0;) {
        const int code = log->failures[i].code;
        if (code >= first && code <= last && code != except)
            return &log->failures[i];
    }
    return NULL;
}

static bool left_by_earlier_call(const struct case_file *file)
{
    cucheck_report *const report = file->report;
    const bool before_launch = file->facts->flags & CUCHECK_FLAG_BEFORE_LAUNCH_;
    if (!before_launch && strcmp(file->called, "cudaGetLastError") != 0 &&
        strcmp(file->called, "cudaPeekAtLastError") != 0)
        return false;
    char sentence[SENTENCE_SIZE];
    const struct logged_failure *const logged =
        find_logged(&file->facts->log, report->code, report->code, 0);
    if (!before_launch && file->attribution != NOT_THIS_CALL && is_launch(file->latest)) {
        report_add_cause(report, "%s", retell(file->latest, sentence));
        return true;
    }
    report_add_cause(report, before_launch
                                 ? "an earlier call on this thread left this error, and nothing "
                                   "cleared it; the launch is not at fault"
                                 : "an earlier call or launch on this thread left this error");
    /* Some calls fail without a line in the log, so this entry may be an older failure's. */
    if (logged)
        report_add_hint(report, "it was probably this one, %ld ms earlier in the driver's log: %s",
                        logged->age_ms, retell(logged, sentence));
    char amounts[AMOUNTS_SIZE];
    if (report->code == CU_OUT_OF_MEMORY && file->facts->has_memory)
        report_add_hint(report, "the GPU now has %s", record_memory(file, amounts));
    if (before_launch || logged)
        report_add_hint(report, "check that call too; CUCHECK_TRY reports a failure and goes on");
    return true;
}

static void logged_reason(const struct case_file *file)
{
    char sentence[SENTENCE_SIZE];
    const struct logged_failure *const latest = file->latest;
    if (file->attribution == THIS_CALL && file->hidden)
        report_add_cause(file->report, "inside the call, %s", retell(latest, sentence));
    else if (file->attribution == THIS_CALL && latest->reason[0])
        report_add_cause(file->report, "CUDA's own reason: %s", latest->reason);
    else if (file->attribution == PERHAPS_THIS_CALL && (file->hidden || latest->reason[0]))
        report_add_hint(file->report,
                        "the driver's log has this just before, which may be from "
                        "this call or from an earlier one: %s",
                        retell(latest, sentence));

    const struct logged_failure *const breaker = find_logged(
        &file->facts->log, CU_CAPTURE_UNSUPPORTED, CU_CAPTURE_LAST, CU_CAPTURE_INVALIDATED);
    if (is_status(file, CU_CAPTURE_INVALIDATED) && breaker)
        report_add_hint(file->report, "this probably broke the capture, %ld ms earlier: %s",
                        breaker->age_ms, retell(breaker, sentence));
}

static void bad_device_number(const struct case_file *file)
{
    const int count = file->facts->device_count;
    if (is_status(file, CU_INVALID_DEVICE) && count > 0)
        report_add_cause(file->report, "CUDA sees %d GPU%s here, so the last device number is %d",
                         count, count == 1 ? "" : "s", count - 1);
}

static void missing_context(const struct case_file *file)
{
    if (is_status(file, CU_INVALID_CONTEXT) && file->facts->context_status == CU_INVALID_CONTEXT &&
        file->report->causes.count == 0)
        report_add_cause(file->report, "no context is current on this thread");
}

void explain_failure(const struct facts *facts, cucheck_report *report)
{
    struct case_file file = {
        .facts = facts,
        .report = report,
        .latest = facts->log.count ? &facts->log.failures[facts->log.count - 1] : NULL,
        .attribution = attribute_latest(facts, report),
        .hidden = hides_cuda_failure(report->library, report->code),
    };
    called_function(report->texts[CUCHECK_TEXT_CALL], file.called, sizeof file.called);
    if ((facts->flags & CUCHECK_FLAG_BEFORE_LAUNCH_) && !facts->start_status)
        report->origin = ORIGIN_EARLIER_CALL;

    size_t leads = 0; /* hints that point somewhere, but say nothing of what to do */
    if (!start_failure(&file) && !host_callback(&file) && !poisoned_context(&file) &&
        (left_by_earlier_call(&file) || !out_of_memory(&file))) {
        if (report->causes.count == 0)
            logged_reason(&file);
        leads = report->hints.count;
        no_code_for_device(&file);
        bad_device_number(&file);
        missing_context(&file);
    }
    if (report->hints.count == leads && *cucheck_hint(report->library, report->code))
        report_add_hint(report, "%s", cucheck_hint(report->library, report->code));

    struct finding mixed;
    if (report->causes.count == 0 && explain_mixed_libraries(&facts->libraries, &mixed))
        report_add_hint(report, "this may come from mixed installations: %s; %s", mixed.text,
                        mixed.fix);
}
