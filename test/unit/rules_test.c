/* The failure rules, given logs as a real driver wrote them. */
#include "support/harness.h"

#include "diagnose/facts.h"

/* 11:44:47.800 on some day, in a zone that the log does not share. */
static const long long now_ms = 20000LL * 86400000 + ((6 * 60 + 14) * 60 + 47) * 1000LL + 800;

#define LINE(time, thread, text) "[11:44:" time "][" thread "][CUDA][E] " text "\n"
#define MINE(text) LINE("47.799", "7", text)
#define COPY_FAILURE(time, thread)                                                 \
    LINE(time, thread, "Copy is larger than memobj size, for destination operand") \
    LINE(time, thread, "Returning 1 (CUDA_ERROR_INVALID_VALUE) from cuMemcpyHtoD_v2")
#define MEMORY_FAILURE MINE("Returning 2 (CUDA_ERROR_OUT_OF_MEMORY) from cuMemAlloc_v2")

static struct facts facts;
static cucheck_report report;
static char text[16384];

static int reset(void **state)
{
    (void)state;
    facts = (struct facts){.architectures = "",
                           .device_count = 1,
                           .has_memory = true,
                           .free_bytes = (size_t)3 << 30U,
                           .total_bytes = (size_t)8 << 30U};
    return 0;
}

static const char *explain(cucheck_library library, int code, const char *call, const char *log)
{
    FORMAT(text, "%s", log);
    driver_log_parse(&facts.log, text, 7, now_ms);
    report_begin(&report, library, code, &(cucheck_site){.call = call, .build_ = 13010});
    report.numbers[CUCHECK_NUMBER_DEVICE_SM] = 90;
    report.numbers[CUCHECK_NUMBER_DRIVER_VERSION] = 13000;
    explain_failure(&facts, &report);
    cucheck_format_report(&report, CUCHECK_FORMAT_TEXT, text, sizeof text);
    return text;
}
#define RUNTIME(code, call, log) explain(CUCHECK_LIB_CUDA, code, call, log)

TEST(the_calls_own_entry_is_the_cause)
{
    static const char cause[] = "cause:   CUDA's own reason: Copy is larger";
    assert_contains(RUNTIME(1, "cudaMemcpy(a, b, n, kind)", COPY_FAILURE("47.799", "7")), cause);
    assert_contains(RUNTIME(1, "err = ::cudaMemcpy (a)",
                            COPY_FAILURE("47.799", "7") COPY_FAILURE("47.799", "8")),
                    cause);
    assert_contains(
        explain(CUCHECK_LIB_DRIVER, 1, "cuMemcpyHtoD_v2(a)", COPY_FAILURE("47.799", "7")), cause);
}

TEST(other_entries_are_not)
{
    assert_lacks(RUNTIME(1, "cudaMemcpy(a)", COPY_FAILURE("46.799", "7")), "larger");
    assert_lacks(RUNTIME(1, "cudaMemcpy(a)", COPY_FAILURE("47.799", "77")), "larger");
    assert_lacks(RUNTIME(21, "cudaMemcpy(a)", COPY_FAILURE("47.799", "7")), "larger");
    assert_lacks(RUNTIME(1, "cudaMemcpy(a)", COPY_FAILURE("47.799", "7") MEMORY_FAILURE), "larger");
    assert_lacks(RUNTIME(1, "cudaMemcpyToSymbol(a)", COPY_FAILURE("47.799", "7")), "cause:");
    assert_lacks(RUNTIME(1, "wrapper(cudaMemcpy(a))", COPY_FAILURE("47.799", "7")), "cause:");
    assert_lacks(RUNTIME(1, "cudaFree(p)",
                         MINE("devPtr cannot be NULL") MINE("Returning 1 (X) from cuMemFree_v2")),
                 "NULL");
    assert_lacks(RUNTIME(1, "cudaFree(p)",
                         LINE("47.700", "7", "Some stray reason")
                             MINE("Returning 1 (X) from cuMemFree_v2")),
                 "stray");
}

TEST(a_stored_status_gets_the_entry_as_a_hint)
{
    assert_lacks(RUNTIME(1, "status", COPY_FAILURE("47.799", "7")), "cause:");
    assert_contains(text, "may be from this call or from an earlier one: cuMemcpyHtoD");
}

TEST(what_a_library_handled_is_not_the_cause)
{
    static const char probe[] =
        MINE("Returning 500 (CUDA_ERROR_NOT_FOUND) from cuModuleGetFunction");
    assert_lacks(explain(CUCHECK_LIB_CUFFT, 5, "cufftPlan1d(p)", probe), "cause:");
    assert_lacks(explain(CUCHECK_LIB_CUBLAS, 7, "cublasSgemm(h)", MEMORY_FAILURE), "memory");
    assert_lacks(explain(CUCHECK_LIB_CUBLAS, 1, "cublasSgemm(h)", MEMORY_FAILURE), "cause:");
    assert_contains(
        explain(CUCHECK_LIB_CUFFT, 5, "cufftPlan1d(p)", MEMORY_FAILURE),
        "cause:   the GPU has too little memory: 3.0 GiB free of 8.0 GiB; inside the call");
    facts.last_error = 2; /* the program's own cudaMalloc */
    assert_lacks(explain(CUCHECK_LIB_CUFFT, 5, "cufftPlan1d(p)", MEMORY_FAILURE), "cause:");
}

TEST(a_fault_is_this_launchs_only_if_the_context_was_healthy)
{
#define LAUNCH_FAULT MINE("Returning 700 (CUDA_ERROR_ILLEGAL_ADDRESS) from cuLaunchKernel")
    facts.flags = CUCHECK_FLAG_AFTER_LAUNCH_;
    facts.context_status = 700;
    assert_contains(RUNTIME(700, "k<<<1, 1>>>()", LAUNCH_FAULT), "only where the fault surfaced");
    facts.launches_block = true;
    assert_contains(RUNTIME(700, "k<<<1, 1>>>()", LAUNCH_FAULT), "faulted during it");
    assert_contains(RUNTIME(700, "k<<<1, 1>>>()", MINE("Sticky error detected") LAUNCH_FAULT),
                    "only where the fault surfaced");
    assert_contains(RUNTIME(700, "k<<<1, 1>>>()", ""), "only where the fault surfaced");
}

TEST(a_library_call_that_computes_is_not_cleared_of_a_fault)
{
    facts.context_status = 700;
    assert_contains(explain(CUCHECK_LIB_CUBLAS, 13, "cublasSdot(h)", ""),
                    "from this call or an earlier one");
    assert_lacks(text, "only where");
    assert_contains(explain(CUCHECK_LIB_CUBLAS, 1, "cublasCreate(&h)", ""),
                    "only where the fault surfaced");
}

TEST(only_pinning_calls_run_out_of_host_memory)
{
    assert_contains(RUNTIME(2, "cudaMallocHost(&p, n)", ""), "the host, not the GPU");
    assert_contains(RUNTIME(2, "copyToHost(p)", MEMORY_FAILURE), "the GPU has too little memory");
}

TEST(code_for_another_gpu)
{
    facts.architectures = "750,860";
    assert_contains(RUNTIME(209, "k<<<1, 1>>>()", ""),
                    "which is sm_90; this file was compiled for sm_75, sm_86\n");
    facts.architectures = "750,900";
    assert_contains(RUNTIME(209, "k<<<1, 1>>>()", ""), "which is sm_90\n");
    assert_contains(RUNTIME(222, "k<<<1, 1>>>()", ""),
                    "CUDA 13.0 at the newest, and this file was built with CUDA 13.1");
}

TEST(mixed_libraries_are_a_hint)
{
    facts.libraries = (struct cuda_libraries){2, {"/a/libcublas.so.12", "/b/libcublasLt.so.12"}};
    assert_lacks(explain(CUCHECK_LIB_CUBLAS, 7, "cublasSgemm(h)", ""), "cause:");
    assert_contains(text, "both /a/libcublas.so.12 and /b/libcublasLt.so.12");
    facts.libraries = (struct cuda_libraries){
        3, {"/a/libcublas.so.12", "/a/libcublasLt.so.12", "/b/libcudart.so.12"}};
    assert_lacks(explain(CUCHECK_LIB_CUBLAS, 7, "cublasSgemm(h)", ""), "mixed");
}

TEST(a_damaged_log_does_no_harm)
{
    uint64_t seed = 3;
    for (int round = 0; round < 3000; round++) {
        char log[] = COPY_FAILURE("47.799", "7") MEMORY_FAILURE MINE("Invalid device number 7");
        for (int i = 0; i < 4; i++)
            log[next_random(&seed) % (sizeof log - 1)] = (char)next_random(&seed);
        assert_contains(RUNTIME(1, "cudaMemcpy(a)", log), "hint:");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(the_calls_own_entry_is_the_cause, reset),
        cmocka_unit_test_setup(other_entries_are_not, reset),
        cmocka_unit_test_setup(a_stored_status_gets_the_entry_as_a_hint, reset),
        cmocka_unit_test_setup(what_a_library_handled_is_not_the_cause, reset),
        cmocka_unit_test_setup(a_fault_is_this_launchs_only_if_the_context_was_healthy, reset),
        cmocka_unit_test_setup(a_library_call_that_computes_is_not_cleared_of_a_fault, reset),
        cmocka_unit_test_setup(only_pinning_calls_run_out_of_host_memory, reset),
        cmocka_unit_test_setup(code_for_another_gpu, reset),
        cmocka_unit_test_setup(mixed_libraries_are_a_hint, reset),
        cmocka_unit_test_setup(a_damaged_log_does_no_harm, reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
