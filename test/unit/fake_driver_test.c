/* A driver with no log, and timers against a GPU that is as slow or as broken as a test needs. */
#include "support/fake_driver.h"
#include "support/harness.h"

#include <helper_cuda_drvapi.h>

static int reset(void **state)
{
    fake = (struct fake_driver){.free_bytes = (size_t)70 << 30U, .context_id = 1, .lap_ms = 2};
    return start_capture(state);
}

TEST(one_status_gets_the_cause_that_a_probe_finds)
{
    CUCHECK_TRY_AS(CUCHECK_LIB_CUFFT, 5);
    assert_string_equal(captured.causes, "");
    assert_contains(captured.text, "device:  0, Fake GPU, sm_991, driver for CUDA 12.4");
    fake.free_bytes = 2 << 20;
    CUCHECK_TRY_AS(CUCHECK_LIB_CUFFT, 5);
    assert_contains(captured.hints, "may be out of memory: it has 2 MiB free of 80.0 GiB");
    CUCHECK_TRY_AS(CUCHECK_LIB_CUBLAS, 3);
    assert_contains(captured.causes, "2 MiB free of 80.0 GiB");
    fake.poisoned = true;
    CUCHECK_TRY_AS(CUCHECK_LIB_CUFFT, 5);
    assert_contains(captured.causes, "faulted with cudaErrorIllegalAddress (700)");
    CUCHECK_TRY_AS(CUCHECK_LIB_CUFFT, 8);
    assert_string_equal(captured.causes, "");
}

TEST(a_driver_older_than_the_runtime)
{
    cucheck_site site = CUCHECK_SITE("cudaFree(0)", "main.c", 1, "main");
    site.build_ = 13000;
    cucheck_check(&site, CUCHECK_LIB_CUDA, 35, 0, NULL, NULL);
    assert_contains(captured.causes,
                    "supports CUDA 12.4 at the newest, and this program was built with CUDA 13.0");
}

static cucheck_status lap(cucheck_timer *timer)
{
    const cucheck_status status = cucheck_timer_start(timer, NULL);
    return status ? status : cucheck_timer_stop(timer);
}

TEST(laps_use_bounded_memory_and_never_wait)
{
    cucheck_laps laps;
    double ms = 0;
    CUCHECK_SCOPED_TIMER(timer, "laps");
    for (int i = 0; i < 10000; i++)
        lap(timer);
    assert_int_equal(fake.live_events, 2 * 64);
    cucheck_timer_laps(timer, &laps);
    fake.waits = 0;
    fake.gpu_is_behind = true;
    for (int i = 0; i < 5000; i++)
        lap(timer);
    assert_int_equal(fake.live_events, 2 * 4096);
    assert_int_equal(cucheck_timer_poll(timer, &ms), CUCHECK_PENDING);
    assert_int_equal(fake.waits, 0);

    fake.lap_ms = 3;
    assert_int_equal(cucheck_timer_laps(timer, &laps), CUCHECK_OK);
    assert_int_equal(laps.count, 10000 + 4096);
    assert_int_equal(laps.missed, 5000 - 4096);
    assert_true(laps.min_ms == 2 && laps.max_ms == 3 && laps.total_ms == 20000 + 3 * 4096);
    assert_int_equal(captured.count, 0);
}

static void leave_scope_by(int way)
{
    for (int once = 0; once < 1; once++) {
        CUCHECK_SCOPED_TIMER(timer, NULL);
        CUCHECK_SCOPED_EVENT(event);
        cucheck_timer_start(timer, NULL);
        cucheck_event_record(event, NULL);
        assert_int_equal(fake.live_events, 3);
        if (way == 0)
            return;
        if (way == 1)
            break;
        if (way == 2)
            goto out;
    }
out:
    assert_int_equal(fake.live_events, 0);
}

TEST(every_way_out_of_a_scope_releases)
{
    for (int way = 0; way < 4; way++)
        leave_scope_by(way);
    assert_int_equal(fake.live_events, 0);
}

TEST(a_running_timer_refuses_to_start_or_be_read)
{
    double ms = 0;
    CUCHECK_SCOPED_TIMER(timer, NULL);
    cucheck_timer_start(timer, NULL);
    assert_int_equal(cucheck_timer_read(timer, &ms), CUCHECK_ERROR_MISUSE);
    assert_contains(captured.text, "stop it before reading it");
    assert_int_equal(cucheck_timer_start(timer, NULL), CUCHECK_ERROR_MISUSE);
    assert_int_equal(cucheck_timer_stop(timer), CUCHECK_OK);
}

TEST(each_driver_call_of_a_timer_may_fail)
{
    const int calls = 6;
    for (int failing = 1; failing <= calls; failing++) {
        double ms = 0;
        cucheck_timer *const timer = cucheck_timer_create(NULL);
        fake.fail_in = failing;
        const cucheck_status status = lap(timer);
        assert_int_equal(status ? status : cucheck_timer_read(timer, &ms), CUCHECK_ERROR_CUDA);
        assert_int_equal(captured.count, failing);
        assert_int_equal(lap(timer), CUCHECK_OK);
        cucheck_timer_destroy(timer);
        assert_int_equal(fake.live_events, 0);
    }
}

TEST(events_of_a_dead_context_are_not_touched)
{
    cucheck_timer *const timer = cucheck_timer_create(NULL);
    lap(timer);
    fake.context_id++;
    cucheck_timer_destroy(timer);
    assert_int_equal(fake.live_events, 2);
}

static void choose_a_device(void)
{
    dup2(STDERR_FILENO, STDOUT_FILENO);
    printf("chose %d\n", gpuGetMaxGflopsDeviceIdDRV());
    _ConvertSMVer2CoresDRV(99, 0);
}

TEST(a_gpu_newer_than_the_table_is_still_chosen)
{
    const struct child child = run_child(choose_a_device);
    assert_contains(child.errors, "chose 0");
    assert_contains(child.errors, "SM 99.0 is undefined");
}

TEST(a_wait_relaxes_the_capture_mode)
{
    double ms = 0;
    CUCHECK_SCOPED_TIMER(timer, NULL);
    lap(timer);
    cucheck_timer_read(timer, &ms);
    assert_int_equal(fake.capture_mode, CU_STREAM_CAPTURE_MODE_RELAXED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(one_status_gets_the_cause_that_a_probe_finds, reset),
        cmocka_unit_test_setup(a_driver_older_than_the_runtime, reset),
        cmocka_unit_test_setup(laps_use_bounded_memory_and_never_wait, reset),
        cmocka_unit_test_setup(every_way_out_of_a_scope_releases, reset),
        cmocka_unit_test_setup(a_running_timer_refuses_to_start_or_be_read, reset),
        cmocka_unit_test_setup(each_driver_call_of_a_timer_may_fail, reset),
        cmocka_unit_test_setup(events_of_a_dead_context_are_not_touched, reset),
        cmocka_unit_test_setup(a_gpu_newer_than_the_table_is_still_chosen, reset),
        cmocka_unit_test_setup(a_wait_relaxes_the_capture_mode, reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
