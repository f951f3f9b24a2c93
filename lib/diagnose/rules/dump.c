/* What a GPU core dump shows. */
#include "diagnose/rules/rules.h"

#include "diagnose/rules/guard.h"
#include "dump/exceptions.h"

/* Who probably wrote the kernel, going by its name; NULL if that may be the user. */
static const char *author_of(const char *kernel)
{
    static const struct {
        const char *mark;
        const char *author;
    } others[] = {
        {"at::native", "PyTorch"},
        {"at_cuda_detail", "PyTorch"},
        {"pytorch_flash", "PyTorch"},
        {"_xmma_", "cuBLAS or cuDNN"},
        {"cutlass::Kernel2<cutlass_", "cuBLAS or cuDNN"},
        {"nvjet_", "cuBLAS"},
        {"ampere_", "cuBLAS or cuDNN"},
        {"turing_", "cuBLAS or cuDNN"},
        {"volta_", "cuBLAS or cuDNN"},
        {"gemmSN_", "cuBLAS"},
        {"gemv2", "cuBLAS"},
    };
    const cucheck_library library = library_of_kernel(kernel);
    if (library != CUCHECK_LIB_INVALID)
        return cucheck_library_name(library);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (strstr(kernel, others[i].mark))
            return others[i].author;
    return NULL;
}

static void advise_on_missing_line(const char *kernel, cucheck_report *report)
{
    const char *const author = author_of(kernel);
    if (author)
        report_add_lead(report,
                        "by its name this is a kernel of %s, so look at the pointers, sizes and "
                        "indices that your code passed to it",
                        author);
    else
        report_add_hint(report, "if the kernel is your own, compile it with -lineinfo to get its "
                                "line; if it is a library's, look at what your code passed to it");
}

static bool is_recursing(const struct fault *fault)
{
    for (size_t i = 1; i < fault->call_depth; i++)
        for (size_t j = 0; j < i; j++)
            if (fault->return_pcs[i] == fault->return_pcs[j])
                return true;
    return false;
}

static void state_assertion(const struct assertion *assertion, cucheck_report *report)
{
    if (assertion->line > 0)
        report_add_cause(report, "the assertion `%s` failed, at %s:%d", assertion->condition,
                         assertion->file, assertion->line);
    else if (*assertion->condition)
        report_add_cause(report, "the assertion `%s` failed", assertion->condition);
}

bool rule_kernel_fault(const struct facts *facts, cucheck_report *report)
{
    const struct fault *const fault = facts->dump.fault;
    if (!fault)
        return false;
    const struct exception *const exception = exception_of(fault->exception);
    if (fault->exception == EXCEPTION_NONE)
        report_add_cause(report, "a thread %s", exception->what);
    else
        report_add_cause(report, "a thread %s (GPU exception %u)", exception->what,
                         fault->exception);
    state_assertion(&facts->dump.assertion, report);
    if (*fault->exception_words)
        report_add_cause(report, "the driver's own words: %s", fault->exception_words);
    const bool has_advice = explain_access(facts, report);
    if (fault->warps > 1)
        report_add_cause(report,
                         "%zu warps had faulted, %zu of them at this instruction; one is shown",
                         fault->warps, fault->warps_here);
    if (facts->dump.is_hurried)
        report_add_hint(
            report,
            "the dump took too long and was cut short, so it does not say which thread faulted");
    else if (!facts->dump.has_block)
        report_add_hint(report, "the dump does not say which block faulted, probably because the "
                                "warp had already finished");
    if (!facts->dump.has_line)
        advise_on_missing_line(facts->dump.kernel, report);
    if (has_advice || *facts->dump.assertion.condition)
        return true;
    if (fault->exception == EXCEPTION_OUT_OF_RANGE && is_recursing(fault))
        report_add_lead(report, "the thread is deep in a recursion, so it probably overflowed its "
                                "stack: bound the recursion, or raise cudaLimitStackSize");
    else
        report_add_hint(report, "%s", exception->advice);
    return true;
}

static const char blocking_advice[] =
    "with CUDA_LAUNCH_BLOCKING=1, a kernel's fault fails its own launch";

static void explain_obstacle(enum dump_obstacle obstacle, cucheck_report *report)
{
    static const char ask[] =
        "`cucheck run --dump` asks for one anyway, which names the kernel and its line";
    static const struct {
        const char *cause;
        const char *hint;
    } words[] = {
        [OBSTACLE_NOT_WANTED] =
            {"GPU core dumps are switched off",
             "a GPU core dump, as under `cucheck run`, names the kernel and its line"},
        [OBSTACLE_VARIABLE] =
            {"GPU core dumps are switched off by CUDA_ENABLE_COREDUMP_ON_EXCEPTION=0", NULL},
        [OBSTACLE_INJECTION] =
            {"GPU core dumps are switched off by CUDA_INJECTION64_PATH, as under a profiler", NULL},
        [OBSTACLE_MPS] =
            {"GPU core dumps are switched off, since one would fault all of MPS's clients", NULL},
        [OBSTACLE_RANKS] = {"GPU core dumps are switched off in a job of several ranks, where they "
                            "could let a rank send wrong data",
                            ask},
        [OBSTACLE_UNGATED_WORK] = {"GPU core dumps were paused, since they could let a copy to the "
                                   "host, in a graph or a tight loop, land behind a fault",
                                   ask},
        [OBSTACLE_OLD_DRIVER] = {"GPU core dumps are switched off, since this old driver may abort "
                                 "the process after one",
                                 ask},
        [OBSTACLE_NO_PAGE_FAULTS] = {"GPU core dumps are switched off, since without "
                                     "/dev/nvidia-uvm-tools they could let a callback miss a fault",
                                     ask},
        [OBSTACLE_NO_DEBUGGER] = {"GPU core dumps are switched off, since libcudadebugger.so.1, "
                                  "which writes them, is not beside libcuda",
                                  ask},
        [OBSTACLE_PROFILER] =
            {"a profiler has attached through CUPTI, after which the driver writes no dump", NULL},
        [OBSTACLE_LOADER] =
            {"the driver could not load the library that writes dumps in time",
             "a constructor under dlopen probably launched the kernel, and held the loader up"},
        [OBSTACLE_PIPE] = {"the GPU core dump went to the pipe in CUDA_COREDUMP_FILE",
                           "save it as a file, and give that to `cucheck dump`"}};
    if (obstacle >= COUNT_OF(words))
        return;
    report_add_cause(report, "%s", words[obstacle].cause);
    report_add_hint(report, "%s", words[obstacle].hint ? words[obstacle].hint : blocking_advice);
}

static void explain_bad_file(const struct facts *facts, cucheck_report *report)
{
    const struct fault_notice *const lost = facts->dump.lost;
    if (lost->is_hurried) {
        report_add_cause(report, "the GPU core dump took too long, and was cut short");
        report_add_hint(report, "%s", blocking_advice);
    } else if (starts_with(facts->dump.problem, NO_FAULT_RECORDED)) {
        report_add_cause(report, "the GPU core dump is whole, but %s", facts->dump.problem);
        if (strcmp(facts->dump.problem, NO_FAULT_RECORDED) == 0)
            report_add_lead(report,
                            "that can happen in a process with several contexts on one GPU");
    } else {
        report_add_cause(report, "the GPU core dump %.1000s cannot be read: %s", lost->path,
                         facts->dump.problem);
    }
}

static void explain_silent_driver(const struct fault_notice *lost, cucheck_report *report)
{
    if (lost->ending == ENDED_BY_ABORT_IN_TEARDOWN) {
        report_add_cause(
            report,
            "the driver has been stuck destroying a context since, so the process is aborted");
        report_add_hint(report, "wait for all of a context's work before destroying it");
        return;
    }
    if (lost->ending == ENDED_BY_ABORT)
        report_add_cause(
            report, "the driver has given neither a status nor a dump, so the process is aborted");
    else if (lost->ending == ENDED_BY_FORCE)
        report_add_cause(
            report,
            "the driver gave neither a status nor a dump in time, so its context was ended");
    else
        report_add_cause(report, "the driver wrote no dump");
    if (lost->is_virtual)
        report_add_lead(
            report,
            "this is a virtual GPU, which may write no dumps unless its host enables debugging");
    if (lost->ending == ENDED_BY_DRIVER && !lost->has_begun)
        report_add_lead(report, "it writes none for a copy that faults, nor for a kernel that "
                                "overwrites the driver's own memory");
    report_add_hint(report, "%s", blocking_advice);
}

static void explain_loss(const struct facts *facts, cucheck_report *report)
{
    const struct fault_notice *const lost = facts->dump.lost;
    if (lost->obstacle) {
        explain_obstacle(lost->obstacle, report);
    } else if (lost->kind == NOTICE_PREVIEW) {
        report_add_cause(report, "this is what the record knows; a second report follows within 10 "
                                 "s, with what a GPU core dump adds");
    } else if (lost->ending == ENDED_WITH_PROCESS) {
        report_add_cause(report, "the process ended before its GPU core dump was complete");
        report_add_hint(report, "a dump can take several seconds: allow for that in any time limit "
                                "that kills the process");
    } else if (lost->write_error) {
        report_add_cause(report, "the GPU core dump %.1000s could not be written: %s", lost->path,
                         strerror(lost->write_error));
        report_add_hint(
            report,
            "check that its folder is there and that its disk has room, or set TMPDIR to another");
    } else if (lost->has_file) {
        explain_bad_file(facts, report);
    } else {
        explain_silent_driver(lost, report);
    }
}

bool rule_lost_dump(const struct facts *facts, cucheck_report *report)
{
    const struct fault_notice *const lost = facts->dump.lost;
    if (!lost)
        return false;
    if (may_be_on_request(lost)) {
        report_add_cause(report,
                         "the driver stopped the GPU's work for a dump, which names no fault");
        report_add_lead(
            report, "CUDA_ENABLE_USER_TRIGGERED_COREDUMP is set, so someone may have asked for it");
        name_suspects(facts, report);
        return true;
    }
    const char *const subject = lost->has_begun ? "a kernel" : "work on the GPU";
    if (lost->kind == NOTICE_PREVIEW && !lost->obstacle)
        report_add_cause(report, "%s has faulted", subject);
    else
        report_add_cause(report, "%s faulted, but cannot be named", subject);
    state_assertion(&facts->dump.assertion, report);
    struct object missed;
    if (explain_guarded_page(facts, NULL, &missed, report))
        advise_on_guarded_page(facts, NULL, &missed, report);
    name_suspects(facts, report);
    explain_loss(facts, report);
    return true;
}
