// CUCHECK_THROW_LAUNCH, with a stand-in for the runtime over a driver that has a log.
#include <cuda.h>
#include <cuda_runtime_api.h>

#include <string>

#include "support/harness.h"

// fake_driver.h is for C alone.
extern "C" CUresult fake_failure(CUresult status, const char *function, const char *reason);

static cudaError_t last_error;
static int launches;

cudaError_t cudaPeekAtLastError()
{
    return last_error;
}

cudaError_t cudaGetLastError()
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

cudaError_t cudaSetDevice(int)
{
    return cudaSuccess;
}

// With no <<<>>> in the check, the reason is a hint. test/gpu/causes_test.cu has the cause.
static void kernel(const char *refusal)
{
    launches++;
    if (refusal)
        last_error = static_cast<cudaError_t>(
            fake_failure(CUDA_ERROR_INVALID_VALUE, "cuLaunchKernel", refusal));
}

static std::string thrown_by_launch(const char *refusal)
{
    try {
        CUCHECK_THROW_LAUNCH(kernel(refusal));
    } catch (const cucheck::error &error) {
        return error.what();
    }
    return "";
}

TEST(a_refused_launch_throws_the_reason_however_often)
{
    cucheck_log *const log = cucheck_log_open(scratch_path("log"), CUCHECK_FORMAT_TEXT);
    cucheck_set_sink(cucheck_log_sink(log));
    for (int i = 0; i < 11; i++) {
        assert_contains(thrown_by_launch("Too wide").c_str(), "a launch failed: Too wide");
        assert_string_equal(thrown_by_launch(nullptr).c_str(), "");
    }
    cucheck_set_sink({});
    cucheck_log_close(log);
    assert_int_equal(launches, 22);
    assert_int_equal(occurrences(read_text(scratch_path("log")), ": error: "), 1);
    assert_int_equal(occurrences(read_text(scratch_path("log")), ": note: "), 2);
}

TEST(an_earlier_error_is_thrown_as_that)
{
    launches = 0;
    last_error = static_cast<cudaError_t>(
        fake_failure(CUDA_ERROR_INVALID_VALUE, "cuMemcpy", "Null address specified"));
    const std::string thrown = thrown_by_launch(nullptr);
    assert_contains(thrown.c_str(), "from an earlier call, found before kernel(refusal)");
    assert_int_equal(launches, 0);
    assert_int_equal(captured.count, 1);
    assert_string_equal(thrown_by_launch(nullptr).c_str(), "");
}

int main()
{
    const CMUnitTest tests[] = {
        cmocka_unit_test(a_refused_launch_throws_the_reason_however_often),
        CAPTURING(an_earlier_error_is_thrown_as_that),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
