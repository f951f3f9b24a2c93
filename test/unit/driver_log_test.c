/* The whole way through, with a driver that has a log. Every report here is made in a child. */
#include "support/fake_driver.h"
#include "support/harness.h"

#include <pthread.h>

static int check(const char *call, int code)
{
    const cucheck_site site = CUCHECK_SITE(call, "site.c", 5, "step");
    return cucheck_check(&site, CUCHECK_LIB_CUDA, code, 0, NULL, NULL);
}

static void fail_a_copy(const char *reason)
{
    check("cudaMemcpy(a, b, n, kind)",
          (int)fake_failure(CUDA_ERROR_INVALID_VALUE, "cuMemcpy", reason));
}

static void fail_for_two_reasons(void)
{
    for (int i = 0; i < 12; i++)
        fail_a_copy(i % 3 ? "Null address specified" : "Allocation not found");
}

TEST(one_site_with_two_causes_shows_each_once)
{
    const char *const errors = run_child(fail_for_two_reasons).errors;
    assert_int_equal(occurrences(errors, "cause:   CUDA's own reason: Null address"), 1);
    assert_int_equal(occurrences(errors, "cause:   CUDA's own reason: Allocation not"), 1);
    assert_contains(errors, " times so far");
}

static void fail_as_the_gpu_changes(void)
{
    for (int i = 0; i < 9; i++) {
        fake.free_bytes = i < 3 ? (size_t)1 << 30U : (size_t)i << 20U;
        fake.poisoned = i >= 6;
        CUCHECK_TRY_AS(CUCHECK_LIB_CUBLAS, 3);
    }
}

TEST(so_does_one_whose_causes_come_from_probes)
{
    const char *const errors = run_child(fail_as_the_gpu_changes).errors;
    assert_int_equal(occurrences(errors, ": error: "), 3);
    assert_int_equal(occurrences(errors, "nearly full: 3 MiB"), 1);
    assert_int_equal(occurrences(errors, "poisoned"), 1);
    assert_int_equal(occurrences(errors, ", 3 times"), 3);
}

static void repeat_with_nothing_logged(void)
{
    check("status", 1);
    const int reads = fake.log_reads;
    for (int i = 0; i < 100; i++)
        check("status", 1);
    assert_int_equal(fake.log_reads, reads);
}

TEST(a_repeat_reads_the_log_only_if_it_has_grown)
{
    assert_int_equal(run_child(repeat_with_nothing_logged).status, 0);
}

static void *start_cuda(void *unused)
{
    cuInit(0);
    return unused;
}

static void fail_after_another_thread_could_not_start(void)
{
    pthread_t thread;
    fake.init_status = CUDA_ERROR_NO_DEVICE;
    pthread_create(&thread, NULL, start_cuda, NULL);
    pthread_join(thread, NULL);
    check("cudaMalloc(&p, 4)", 100);
    CUCHECK_TRY_AS(CUCHECK_LIB_CUBLAS, 1);
    CUCHECK_TRY_AS(CUCHECK_LIB_CUDA, 34);
}

TEST(the_reason_that_cuinit_logged_is_kept_for_its_status)
{
    assert_int_equal(occurrences(run_child(fail_after_another_thread_could_not_start).errors,
                                 "cause:   CUDA's own reason: Unable to enumerate"),
                     2);
}

__attribute__((noinline)) static void first_to_notice(void)
{
    CUCHECK_TRY_AS(CUCHECK_LIB_CUDA, 700);
}

static void notice_a_fault_twice(void)
{
    fake.poisoned = true;
    first_to_notice();
    assert_null(cucheck_report_note(cucheck_last_report(), 0));
    CUCHECK_TRY_AS(CUCHECK_LIB_CUBLAS, 1);
}

TEST(a_later_report_notes_where_the_fault_surfaced)
{
    assert_contains(run_child(notice_a_fault_twice).errors, "\n  surfaced: first_to_notice (");
}

static void do_nothing(void *data)
{
    (void)data;
}

static void allocate_100_mib(void)
{
    cucheck_measure_result result;
    cucheck_measure(do_nothing, NULL, NULL, &(cucheck_measure_options){.cold_cache = 1}, &result);
}

TEST(a_call_that_was_seen_brings_its_arguments)
{
    fake.free_bytes = 80 << 20;
    assert_contains(run_child(allocate_100_mib).errors,
                    "cause:   the call asked for 100 MiB, and the GPU has 80 MiB free");
}

TEST(not_all_that_is_free_can_be_had)
{
    fake.free_bytes = 100 << 20;
    assert_contains(run_child(allocate_100_mib).errors, "hint:    the driver keeps back some");
    fake.free_bytes--;
    assert_lacks(run_child(allocate_100_mib).errors, "keeps back");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_site_with_two_causes_shows_each_once),
        cmocka_unit_test(so_does_one_whose_causes_come_from_probes),
        cmocka_unit_test(a_repeat_reads_the_log_only_if_it_has_grown),
        cmocka_unit_test(the_reason_that_cuinit_logged_is_kept_for_its_status),
        cmocka_unit_test(a_later_report_notes_where_the_fault_surfaced),
        cmocka_unit_test(a_call_that_was_seen_brings_its_arguments),
        cmocka_unit_test(not_all_that_is_free_can_be_had),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
