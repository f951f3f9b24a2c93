/* From a dump's fault to an ordinary report. */
#include "dump/fault.h"
#include "dump/module.h"
#include "report/failure.h"

#include <cucheck/dump.h>

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

struct fault_kind {
    uint32_t exception;
    int status; /* what the runtime returns for it */
    const char *what;
    const char *hint;
};

static const char check_index[] =
    "compare the index with the allocation's size, and check that the "
    "pointer is device memory that has not been freed";
static const char check_stack[] = "bound recursion and local arrays, or raise cudaLimitStackSize";

static const struct fault_kind *kind_of(uint32_t exception)
{
    static const struct fault_kind kinds[] = {
        {EXCEPTION_NONE, 719, "ran a trap or breakpoint instruction",
         "look at the condition that leads to this line"},
        {4, 715, "ran an illegal instruction",
         "check the preconditions of inline PTX and warp-level intrinsics here"},
        {5, 700, "accessed shared or local memory out of range",
         "compare the index with the array's size, and with the launch's dynamic shared memory"},
        {6, 716, "used a misaligned address", "look for a pointer that was cast to a wider type"},
        {7, 717, "used an instruction on the wrong kind of memory",
         "look for an atomic on a local variable"},
        {8, 718, "jumped to an address that holds no code",
         "look for a host function pointer, or a virtual object copied to the device"},
        {9, 714, "overflowed the hardware's call stack", check_stack},
        {10, 700, "accessed an illegal address", check_index},
        {EXCEPTION_ASSERT, 710, "failed an assertion", "the GPU printed the condition on stderr"},
        {14, 700, "accessed an illegal address", check_index},
        {19, 714, "overwrote its own stack", "look for an overrun of a local array"},
        {30, 700, "accessed an illegal address", check_index},
        {35, 714, "overflowed its stack", check_stack},
    };
    static const struct fault_kind other = {
        0, 719, "raised an exception that libcucheck cannot name",
        "open the dump in cuda-gdb with `target cudacore FILE`"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (kinds[i].exception == exception)
            return &kinds[i];
    return &other;
}

struct dump {
    struct core_file core;
    struct fault fault;
    int pid;
    int rank;
};

static bool add_frame(const cucheck_frame *frame, void *report)
{
    return report_add_frame(report, frame);
}

static void set_triple(cucheck_report *report, cucheck_number_field x, const uint32_t values[3])
{
    for (size_t i = 0; i < 3; i++)
        report->numbers[x + i] = values[i];
}

static void describe_launch(cucheck_report *report, const struct fault *fault)
{
    if (fault->has_block)
        set_triple(report, CUCHECK_NUMBER_BLOCK_IDX_X, fault->block.index);
    if (fault->has_thread)
        set_triple(report, CUCHECK_NUMBER_THREAD_IDX_X, fault->lane.thread_index);
    if (fault->has_grid) {
        set_triple(report, CUCHECK_NUMBER_GRID_DIM_X, fault->grid.grid_dim);
        set_triple(report, CUCHECK_NUMBER_BLOCK_DIM_X, fault->grid.block_dim);
    }
}

static void describe_code(cucheck_report *report, struct dump *dump)
{
    const struct fault *const fault = &dump->fault;
    struct device_code code;
    struct device_code other;
    locate_device_code(&dump->core, fault->pc, &code, add_frame, report);

    /* The faulting warp may have ended, and one of the next kernel taken its place. */
    const bool same_kernel =
        !fault->has_grid || !code.kernel_start || code.kernel_start == fault->grid.entry_pc;
    if (fault->has_block && same_kernel)
        describe_launch(report, fault);
    else
        report_add_cause(report, "the faulting warp had already finished, so the dump does not say "
                                 "which block it was in");
    /* The lane's callers are the fault's only while the lane is still in that function. */
    if (fault->lane.pc - code.function_start <= code.function_size)
        for (size_t i = 0; i < fault->call_depth; i++)
            locate_device_code(&dump->core, fault->return_pcs[i] - 1, &other, add_frame, report);

    if (code.kernel_start)
        report->numbers[CUCHECK_NUMBER_KERNEL_OFFSET] = (long long)(fault->pc - code.kernel_start);
    else if (fault->has_grid)
        locate_device_code(&dump->core, fault->grid.entry_pc, &code, NULL, NULL);
    report_set_text(report, CUCHECK_TEXT_KERNEL, code.kernel);
}

static void quote_source(cucheck_report *report, const cucheck_frame *frame)
{
    /* The name comes from the dump, so it could be anything. */
    const off_t largest_source = (off_t)64 << 20;
    struct stat status;
    if (stat(frame->file, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0 ||
        status.st_size > largest_source)
        return;
    FILE *const file = fopen(frame->file, "re");
    if (!file)
        return;
    char *line = NULL;
    size_t capacity = 0;
    int number = 0;
    while (number < frame->line && getline(&line, &capacity, file) >= 0)
        number++;
    char quoted[256];
    if (line && number == frame->line) {
        copy_trimmed(quoted, sizeof quoted, line);
        report_set_text(report, CUCHECK_TEXT_SOURCE, quoted);
    }
    free(line);
    fclose(file);
}

/* An atomicAdd faults inside CUDA's header, but the line to look at is its caller's. */
static bool is_toolkit_header(const char *file)
{
    const char *const include = strstr(file, "/include/");
    const char *const name = file_name_of(file);
    return include && (starts_with(name, "sm_") || starts_with(name, "device_atomic_functions") ||
                       starts_with(name, "cuda_") || starts_with(include, "/include/crt/"));
}

static void describe_site(cucheck_report *report)
{
    const cucheck_frame *site = NULL;
    for (size_t i = 0; i < report->frame_count; i++)
        if (*report->frames[i].file && (!site || is_toolkit_header(site->file)))
            site = &report->frames[i];
    if (!site) {
        report_add_hint(report, "compile the kernel with -lineinfo to get its file and line");
        return;
    }
    report->texts[CUCHECK_TEXT_FILE] = site->file;
    report->texts[CUCHECK_TEXT_FUNCTION] = site->function;
    report->numbers[CUCHECK_NUMBER_LINE] = site->line > 0 ? site->line : -1;
    quote_source(report, site);
}

static void describe(cucheck_report *report, void *data)
{
    struct dump *const dump = data;
    const struct fault *const fault = &dump->fault;
    const struct fault_kind *const kind = kind_of(fault->exception);
    long long *const numbers = report->numbers;
    report->origin = ORIGIN_KERNEL;
    numbers[CUCHECK_NUMBER_TIME_US] = dump->core.modified_us;
    numbers[CUCHECK_NUMBER_PID] = dump->pid > 0 ? dump->pid : -1;
    numbers[CUCHECK_NUMBER_RANK] = dump->rank >= 0 ? dump->rank : -1;
    numbers[CUCHECK_NUMBER_THREAD] = -1;
    numbers[CUCHECK_NUMBER_CONTEXT_FAULT] = kind->status;
    if (dump->pid <= 0)
        report->texts[CUCHECK_TEXT_HOST] = "";
    if (fault->has_device) {
        numbers[CUCHECK_NUMBER_DEVICE] = fault->device.number;
        numbers[CUCHECK_NUMBER_DEVICE_SM] = fault->device.sm_major * 10LL + fault->device.sm_minor;
        report_set_text(report, CUCHECK_TEXT_DEVICE_NAME, fault->device_name);
    }

    if (fault->exception == EXCEPTION_NONE)
        report_add_cause(report, "a thread %s", kind->what);
    else
        report_add_cause(report, "a thread %s (GPU exception %u)", kind->what, fault->exception);
    if (fault->warps > 1)
        report_add_cause(report,
                         "%zu warps had faulted, %zu of them at this instruction; one is shown",
                         fault->warps, fault->warps_here);
    describe_code(report, dump);
    describe_site(report);
    report_add_hint(report, "%s", kind->hint);
}

/* The fault is in the file, not in the caller, so a backtrace would only distract. */
static void describe_refusal(cucheck_report *report, void *data)
{
    (void)data;
    report_add_hint(report, "%s", cucheck_hint(report->library, report->code));
}

cucheck_status cucheck_report_dump(const char *path, int pid, int rank, const cucheck_sink *sink)
{
    struct dump dump = {.pid = pid, .rank = rank};
    struct failure failure = {.sink = sink, .describe = describe, .describe_data = &dump};
    char message[MAX_STRING];
    const bool readable =
        core_open(&dump.core, path ? path : "") && find_fault(&dump.core, &dump.fault);
    if (readable) {
        failure.library = CUCHECK_LIB_CUDA;
        failure.code = kind_of(dump.fault.exception)->status;
    } else {
        failure.library = CUCHECK_LIB_SELF;
        failure.code = CUCHECK_ERROR_BAD_DUMP;
        failure.describe = describe_refusal;
        failure.message = FORMAT(message, "cannot read \"%.1500s\" as a GPU core dump: %s",
                                 path ? path : "", dump.core.problem);
    }
    report_failure(&failure);
    core_close(&dump.core);
    return readable ? CUCHECK_OK : already_reported(CUCHECK_ERROR_BAD_DUMP);
}
