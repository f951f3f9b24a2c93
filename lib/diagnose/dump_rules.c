/* What a GPU core dump shows. */
#include "diagnose/rules.h"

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
    if (fault->warps > 1)
        report_add_cause(report,
                         "%zu warps had faulted, %zu of them at this instruction; one is shown",
                         fault->warps, fault->warps_here);
    if (!facts->dump.has_block)
        report_add_hint(report, "the dump does not say which block faulted, probably because the "
                                "warp had already finished");
    if (!facts->dump.has_line)
        advise_on_missing_line(facts->dump.kernel, report);
    if (fault->exception == EXCEPTION_OUT_OF_RANGE && is_recursing(fault))
        report_add_lead(report, "the thread is deep in a recursion, so it probably overflowed its "
                                "stack: bound the recursion, or raise cudaLimitStackSize");
    else
        report_add_hint(report, "%s", exception->advice);
    return true;
}
