#include "support/harness.h"

/* After cucheck.h, on purpose. */
#include "support/vendor_headers.h"

#include <errno.h>

/* The caller's runtime, as the header finds it. */
static cudaError_t last_error;

cudaError_t cudaPeekAtLastError(void)
{
    return last_error;
}

cudaError_t cudaGetLastError(void)
{
    const cudaError_t error = last_error;
    last_error = cudaSuccess;
    return error;
}

cudaError_t cudaGetDevice(int *device)
{
    *device = 0;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device)
{
    return device ? cudaErrorInvalidDevice : cudaSuccess;
}

static int calls;

static cudaError_t runtime_call(int code, int unused)
{
    (void)unused;
    calls++;
    if (code && code != cudaErrorNotReady)
        last_error = (cudaError_t)code;
    return (cudaError_t)code;
}

TEST(a_call_runs_once_and_yields_its_status)
{
    const int err = 0;
    const int status = 1;
    const int result = 2;
    calls = 0;
    CUCHECK(runtime_call(err, 0));
    assert_int_equal(CUCHECK_TRY(runtime_call(status, 0)), 1);
    CUCHECK_CLEANUP(runtime_call(result, 0));
    assert_int_equal(captured.line, __LINE__ - 1);
    assert_int_equal(calls, 3);
    assert_int_equal(captured.count, 2);
    assert_int_equal(captured.code, 2);
}

#define SIZE 4

TEST(the_call_is_quoted_as_written)
{
    CUCHECK_TRY(runtime_call((int[]){1, 2}[0], SIZE));
    assert_contains(captured.text, "from runtime_call((int[]){1, 2}[0], SIZE)\n");
    assert_string_equal(cucheck_report_text(cucheck_last_report(), CUCHECK_TEXT_FUNCTION),
                        __func__);
    assert_int_equal(cucheck_report_number(cucheck_last_report(), CUCHECK_NUMBER_RUNTIME_VERSION),
                     CUDART_VERSION);
}

#define assert_table(type, code, wanted)                                       \
    do {                                                                       \
        const type value = (type)(code);                                       \
        CUCHECK_TRY(value);                                                    \
        assert_int_equal(captured.library, wanted);                            \
        assert_ptr_equal(CUCHECK_STRING(value), cucheck_string(wanted, code)); \
    } while (0)

TEST(the_type_picks_the_table)
{
    assert_table(cudaError_t, 1, CUCHECK_LIB_CUDA);
    assert_table(CUresult, 1, CUCHECK_LIB_DRIVER);
    assert_table(cufftResult, 1, CUCHECK_LIB_CUFFT);
    assert_table(cublasStatus_t, 7, CUCHECK_LIB_CUBLAS);
    assert_table(curandStatus_t, 105, CUCHECK_LIB_CURAND);
#ifdef HAS_TOOLKIT_LIBRARIES
    assert_table(cusolverStatus_t, 3, CUCHECK_LIB_CUSOLVER);
    assert_table(cusparseStatus_t, 3, CUCHECK_LIB_CUSPARSE);
    assert_table(nvrtcResult, 6, CUCHECK_LIB_NVRTC);
    assert_table(nvJitLinkResult, 2, CUCHECK_LIB_NVJITLINK);
#endif
#ifdef HAS_CUDNN
    assert_table(cudnnStatus_t, 2000, CUCHECK_LIB_CUDNN);
#endif
#ifdef HAS_NCCL
    assert_table(ncclResult_t, 4, CUCHECK_LIB_NCCL);
#endif
}

static void count_fatal(const cucheck_report *report, void *count)
{
    *(int *)count += cucheck_report_code(report) != 0;
}

TEST(named_checks_take_integers)
{
    int fatal = 0;
    cucheck_set_fatal_handler((cucheck_fatal_handler){count_fatal, &fatal});
    CUCHECK_CUDA(1);
    assert_int_equal(captured.library, CUCHECK_LIB_CUDA);
    CUCHECK_DRIVER(1U);
    assert_int_equal(captured.library, CUCHECK_LIB_DRIVER);
    CUCHECK_CUFFT(1L);
    assert_int_equal(captured.library, CUCHECK_LIB_CUFFT);
    CUCHECK_CUBLAS(CUBLAS_STATUS_INVALID_VALUE);
    assert_int_equal(captured.library, CUCHECK_LIB_CUBLAS);
    CUCHECK_CURAND(105);
    assert_int_equal(captured.library, CUCHECK_LIB_CURAND);
    CUCHECK_CUDA((cublasStatus_t)7);
    assert_int_equal(captured.library, CUCHECK_LIB_CUBLAS);
    cucheck_set_fatal_handler((cucheck_fatal_handler){0});
    assert_int_equal(fatal, 6);
}

TEST(pending_and_shutdown_are_quiet)
{
    CUCHECK(runtime_call(cudaErrorNotReady, 0));
    CUCHECK_AS(CUCHECK_LIB_NCCL, 7);
    assert_int_equal(CUCHECK_TRY((CUresult)CUDA_ERROR_NOT_READY), 600);
    CUCHECK_CLEANUP((cudaError_t)cudaErrorCudartUnloading);
    assert_int_equal(captured.count, 0);
    CUCHECK_TRY((cudaError_t)cudaErrorCudartUnloading);
    assert_int_equal(captured.code, 4);
}

TEST(only_the_reported_error_is_cleared)
{
    CUCHECK_TRY(runtime_call(2, 0));
    assert_int_equal(CUCHECK_TRY_LAUNCH(calls++), cudaSuccess);
    runtime_call(2, 0);
    CUCHECK_TRY((cudaError_t)1);
    CUCHECK_TRY((CUresult)2);
    assert_int_equal(cudaGetLastError(), 2);
}

TEST(a_launch_tells_an_earlier_error_from_its_own)
{
    runtime_call(2, 0);
    calls = 0;
    assert_int_equal(CUCHECK_TRY_LAUNCH(runtime_call(0, 0)), 2);
    assert_contains(captured.text, "from an earlier call, found before runtime_call(0, 0)");
    assert_int_equal(CUCHECK_TRY_LAUNCH(runtime_call(1, 0)), 1);
    assert_lacks(captured.text, "earlier call");
    assert_int_equal(calls, 2);
    assert_int_equal(captured.count, 2);
}

static int count_report(const cucheck_report *report, void *count)
{
    (void)report;
    errno = EBADF;
    ++*(int *)count;
    return 0;
}

TEST(own_macros_get_site_message_and_sink)
{
    int count = 0;
    const cucheck_site site = CUCHECK_SITE("solve()", "mine.c", 12, "step");
    errno = EDOM;
    assert_int_equal(cucheck_check(&site, CUCHECK_LIB_CUFFT, 8, 0,
                                   &(cucheck_sink){count_report, &count}, "n=%d", 3),
                     8);
    assert_int_equal(errno, EDOM);
    assert_int_equal(count, 1);
    assert_int_equal(captured.count, 0);
    assert_string_equal(cucheck_report_text(cucheck_last_report(), CUCHECK_TEXT_MESSAGE), "n=3");
    cucheck_check(&site, CUCHECK_LIB_CUFFT, 8, 0, NULL, NULL);
    assert_contains(captured.text,
                    "mine.c:12: error: cuFFT: CUFFT_INVALID_SIZE (8) from solve()\n");
    cucheck_check(NULL, (cucheck_library)200, 8, 0, NULL, NULL);
    assert_contains(captured.text, "cucheck: error: unknown library: unknown status (8)\n");
}

TEST(a_scoped_sink_ends_with_its_scope)
{
    int count = 0;
    for (int i = 0; i < 2; i++) {
        CUCHECK_SCOPED_SINK((cucheck_sink){count_report, &count});
        if (fail_at(1, 0))
            break;
    }
    fail_at(1, 0);
    assert_int_equal(count, 1);
    assert_int_equal(captured.count, 1);
}

static jmp_buf recovery;

static void recover(const cucheck_report *report, void *unused)
{
    (void)unused;
    longjmp(recovery, cucheck_report_code(report));
}

TEST(a_fatal_handler_may_longjmp_again_and_again)
{
    cucheck_set_fatal_handler((cucheck_fatal_handler){recover, NULL});
    while (captured.count < 3)
        if (setjmp(recovery) == 0)
            CUCHECK_CUFFT(1);
    cucheck_set_fatal_handler((cucheck_fatal_handler){0});
    assert_int_equal(captured.count, 3);
}

TEST(misuse_is_reported_once_at_the_callers_line)
{
    double ms = 0;
    int fatal = 0;
    CUCHECK_SCOPED_TIMER(timer, NULL);
    CUCHECK_SCOPED_EVENT(event);
    cucheck_set_fatal_handler((cucheck_fatal_handler){count_fatal, &fatal});
    CUCHECK(cucheck_timer_stop(timer));
    assert_int_equal(captured.line, __LINE__ - 1);
    cucheck_set_fatal_handler((cucheck_fatal_handler){0});
    assert_int_equal(fatal, 1);
    assert_int_equal(captured.count, 1);
    assert_contains(captured.text, "start it before stopping it");
    assert_int_equal(cucheck_timer_read(timer, &ms), CUCHECK_ERROR_MISUSE);
    assert_contains(captured.text, "no lap to read");
    assert_int_equal(cucheck_event_wait(event), CUCHECK_ERROR_MISUSE);
    assert_contains(captured.text, "has not been recorded");
    assert_int_equal(cucheck_timer_start(NULL, NULL), CUCHECK_ERROR_MISUSE);
    cucheck_measure_result result;
    assert_int_equal(
        cucheck_measure(free, NULL, NULL, &(cucheck_measure_options){.budget_ms = -1}, &result),
        CUCHECK_ERROR_MISUSE);
}

// NOLINTNEXTLINE(readability-non-const-parameter): CUDA's signature
cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end)
{
    (void)ms, (void)start, (void)end;
    return cudaErrorNotReady;
}

cudaError_t cudaEventQuery(cudaEvent_t event)
{
    (void)event;
    return cudaErrorNotReady;
}

TEST(not_ready_is_an_answer_only_from_a_query_or_to_a_caller_who_gets_it)
{
    int fatal = 0;
    float ms = 0;
    cucheck_set_fatal_handler((cucheck_fatal_handler){count_fatal, &fatal});
    CUCHECK(cudaEventQuery(NULL));
    assert_int_equal(CUCHECK_TRY(cudaEventElapsedTime(&ms, NULL, NULL)), cudaErrorNotReady);
    assert_int_equal(captured.count, 0);
    CUCHECK(cudaEventElapsedTime(&ms, NULL, NULL));
    CUCHECK_CLEANUP((cudaEventElapsedTime(&ms, NULL, NULL)));
    cucheck_set_fatal_handler((cucheck_fatal_handler){0});
    assert_int_equal(captured.count, 2);
    assert_int_equal(fatal, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CAPTURING(a_call_runs_once_and_yields_its_status),
        CAPTURING(the_call_is_quoted_as_written),
        CAPTURING(the_type_picks_the_table),
        CAPTURING(named_checks_take_integers),
        CAPTURING(pending_and_shutdown_are_quiet),
        CAPTURING(only_the_reported_error_is_cleared),
        CAPTURING(a_launch_tells_an_earlier_error_from_its_own),
        CAPTURING(own_macros_get_site_message_and_sink),
        CAPTURING(a_scoped_sink_ends_with_its_scope),
        CAPTURING(a_fatal_handler_may_longjmp_again_and_again),
        CAPTURING(misuse_is_reported_once_at_the_callers_line),
        CAPTURING(not_ready_is_an_answer_only_from_a_query_or_to_a_caller_who_gets_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
