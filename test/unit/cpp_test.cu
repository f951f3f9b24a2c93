// The headers' C++ branches. Host code only.
#define NDEBUG
#include <helper_cuda.h>

#include "support/vendor_headers.h"

#include <thread>

#include "support/harness.h"

template <class Status, int Code>
static Status give(int &calls)
{
    calls++;
    return static_cast<Status>(Code);
}

TEST(a_call_runs_once_under_ndebug)
{
    int calls = 0;
    CUCHECK(give<CUresult, 0>(calls));
    const cublasStatus_t status = CUCHECK_TRY(give<cublasStatus_t, 7>(calls));
    assert_int_equal(status, 7);
    assert_int_equal(calls, 2);
    assert_contains(captured.text,
                    "cuBLAS: CUBLAS_STATUS_INVALID_VALUE (7) from give<cublasStatus_t, 7>(calls)");
}

TEST(the_type_picks_the_table)
{
    assert_contains(CUCHECK_STRING(cudaErrorInvalidValue), "cudaErrorInvalidValue (1)");
    assert_contains(CUCHECK_STRING(CUDA_ERROR_INVALID_VALUE), "CUDA_ERROR_INVALID_VALUE (1)");
    assert_contains(CUCHECK_STRING(CUFFT_INVALID_PLAN), "CUFFT_INVALID_PLAN (1)");
    assert_contains(CUCHECK_STRING(CURAND_STATUS_TYPE_ERROR), "CURAND_STATUS_TYPE_ERROR");
#ifdef HAS_TOOLKIT_LIBRARIES
    assert_contains(CUCHECK_STRING(CUSOLVER_STATUS_ZERO_PIVOT), "CUSOLVER_STATUS_ZERO_PIVOT");
    assert_contains(CUCHECK_STRING(CUSPARSE_STATUS_ZERO_PIVOT), "CUSPARSE_STATUS_ZERO_PIVOT");
    assert_contains(CUCHECK_STRING(NVRTC_ERROR_COMPILATION), "NVRTC_ERROR_COMPILATION");
    assert_contains(CUCHECK_STRING(NVJITLINK_ERROR_INTERNAL), "NVJITLINK_ERROR_INTERNAL");
#endif
#ifdef HAS_CUDNN
    assert_contains(CUCHECK_STRING(CUDNN_STATUS_BAD_PARAM), "CUDNN_STATUS_BAD_PARAM (2000)");
#endif
#ifdef HAS_NCCL
    assert_contains(CUCHECK_STRING(ncclRemoteError), "ncclRemoteError");
#endif
}

TEST(a_message_is_made_only_for_a_failure)
{
    int calls = 0;
    int messages = 0;
    CUCHECK_MSG((give<cudaError_t, 0>(calls)), "%d", ++messages);
    const int line = __LINE__ + 1;
    const cufftResult status = CUCHECK_TRY_MSG((give<cufftResult, 8>(calls)), "#%d", ++messages);
    assert_int_equal(status, 8);
    assert_int_equal(calls, 2);
    assert_contains(captured.text, "from (give<cufftResult, 8>(calls))\n");
    assert_contains(captured.text, "message: #1\n");
    assert_int_equal(cucheck_report_frame(cucheck_last_report(), 0)->line, line);
    assert_int_equal(run_child([] { CUCHECK_MSG(CUFFT_INVALID_SIZE, "fatal"); }).status, 1);
}

TEST(a_quiet_throw_reaches_no_sink)
{
    for (int i = 0; i < 2; i++) {
        try {
            CUCHECK_THROW_QUIET(CUFFT_INVALID_SIZE);
            fail_msg("nothing was thrown");
        } catch (const cucheck::error &error) {
            assert_contains(error.what(), "cpp_test.cu:");
            assert_non_null(cucheck_report_hint(cucheck_last_report(), 0));
        }
    }
    assert_int_equal(captured.count, 0);
}

TEST(throw_reports_then_throws)
{
    CUCHECK_THROW(cudaErrorNotReady);
    try {
        CUCHECK_THROW(CUFFT_INVALID_SIZE);
    } catch (const cucheck::error &error) {
        assert_int_equal(error.library(), CUCHECK_LIB_CUFFT);
        assert_int_equal(error.code(), 8);
        assert_contains(error.what(), "CUFFT_INVALID_SIZE (8) from CUFFT_INVALID_SIZE; meaning: ");
        assert_int_equal(captured.count, 1);
        return;
    }
    fail_msg("%s", "nothing was thrown");
}

static cudaError_t cudaEventElapsedTime()
{
    return cudaErrorNotReady;
}

TEST(a_time_that_is_not_ready_throws)
{
    int thrown = 0;
    try {
        CUCHECK_THROW(cudaEventElapsedTime());
    } catch (const cucheck::error &error) {
        thrown = error.code();
    }
    assert_int_equal(thrown, cudaErrorNotReady);
}

TEST(a_sink_may_throw)
{
    const cucheck_sink sink = {[](const cucheck_report *, void *) -> int { throw 7; }, nullptr};
    const cucheck_sink previous = cucheck_set_sink(sink);
    int thrown = 0;
    for (int i = 0; i < 2; i++) {
        try {
            fail_at(1, 0);
        } catch (int) {
            thrown++;
        }
    }
    std::thread([=] { cucheck_set_sink(previous); }).join(); // would wait for a delivery left open
    fail_at(1, 0);
    assert_int_equal(thrown, 2);
    assert_int_equal(captured.count, 1);
}

TEST(a_wrapped_sink_may_throw_for_a_count)
{
    cucheck_log *const log =
        cucheck_log_wrap({[](const cucheck_report *report, void *) -> int {
                              throw cucheck_report_number(report, CUCHECK_NUMBER_COUNT);
                          },
                          nullptr});
    const cucheck_sink previous = cucheck_set_sink(cucheck_log_sink(log));
    std::string thrown;
    const auto note_throw = [&](auto action) {
        try {
            action();
        } catch (long long count) {
            thrown += std::to_string(count) + " ";
        }
    };
    for (int i = 0; i < 11; i++)
        note_throw([] { fail_at(1, 0); });
    std::thread([=] { cucheck_set_sink(previous); }).join();
    note_throw([=] { cucheck_log_close(log); });
    assert_string_equal(thrown.c_str(), "1 10 11 ");
}

namespace solver
{
struct grid {
    __attribute__((noinline)) static void step(int)
    {
        const auto inner = [](auto status) { CUCHECK_TRY(status); };
        inner(CUFFT_INVALID_PLAN);
    }
};
} // namespace solver

TEST(frames_are_demangled)
{
    solver::grid::step(1);
    assert_contains(captured.text, "solver::grid::step(int) (");
    assert_contains(cucheck_report_frame(cucheck_last_report(), 0)->function, "operator()");
    assert_int_equal(cucheck_report_frame(cucheck_last_report(), 0)->line, captured.line);
}

enum own_status { OWN_FINE, OWN_BROKEN };

static const char *_cudaGetErrorEnum(own_status)
{
    return "OWN_BROKEN";
}

TEST(drop_in_check_uses_a_programs_own_names)
{
    const child result = run_child([] {
        cucheck_set_sink({});
        checkCudaErrors(OWN_BROKEN);
    });
    assert_int_equal(result.status, 1);
    assert_contains(result.errors, "code=1(OWN_BROKEN)");
    assert_lacks(result.errors, "cudaErrorInvalidValue");
}

int main()
{
    const CMUnitTest tests[] = {
        CAPTURING(a_call_runs_once_under_ndebug),
        CAPTURING(the_type_picks_the_table),
        CAPTURING(a_message_is_made_only_for_a_failure),
        CAPTURING(a_quiet_throw_reaches_no_sink),
        CAPTURING(throw_reports_then_throws),
        CAPTURING(a_time_that_is_not_ready_throws),
        CAPTURING(a_sink_may_throw),
        CAPTURING(a_wrapped_sink_may_throw_for_a_count),
        CAPTURING(frames_are_demangled),
        CAPTURING(drop_in_check_uses_a_programs_own_names),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
