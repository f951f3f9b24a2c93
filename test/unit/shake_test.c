/* Threads, forks and sinks that misbehave. Nothing may crash, hang or lose a report. */
#include "support/harness.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>

enum { THREADS = 32, EACH = 100 };

static pthread_t threads[THREADS];
static char places[THREADS]; /* each thread gets the address of its own */
static atomic_int delivered, finished;

static void start_threads(int count, void *(*run)(void *))
{
    for (int i = 0; i < count; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, run, &places[i]), 0);
}

static void join_threads(int count)
{
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static int index_of(const void *thread)
{
    return (int)((const char *)thread - places);
}

static void *fail_repeatedly(void *thread)
{
    for (int i = 0; i < EACH; i++)
        fail_at(1 + index_of(thread) % 4, 0);
    finished++;
    return NULL;
}

static int count_through(const cucheck_report *report, void *counter)
{
    delivered += cucheck_report_code(report);
    ++*(atomic_int *)counter;
    return 0;
}

static void swap_sinks_under_load(void)
{
    atomic_int *counter = calloc(1, sizeof *counter);
    cucheck_set_sink((cucheck_sink){count_through, counter});
    start_threads(THREADS, fail_repeatedly);
    while (finished < THREADS) {
        counter = calloc(1, sizeof *counter);
        free(cucheck_set_sink((cucheck_sink){count_through, counter}).data);
    }
    join_threads(THREADS);
    fprintf(stderr, "%d", delivered);
}

TEST(sinks_are_swapped_and_freed_while_threads_fail)
{
    const struct child child = run_child(swap_sinks_under_load);
    assert_string_equal(child.errors, "3200");
    assert_int_equal(child.status, 0);
}

static void fold_under_load(void)
{
    start_threads(THREADS, fail_repeatedly);
    join_threads(THREADS);
}

TEST(threads_fold_into_exact_counts)
{
    const struct child child = run_child(fold_under_load);
    assert_int_equal(child.status, 0);
    assert_int_equal(occurrences(child.errors, ": error: "), 4);
    assert_int_equal(occurrences(child.errors, ", 800 times"), 4);
}

static void *fail_until_told(void *thread)
{
    for (int line = 1000 + index_of(thread); !finished; line += 2)
        delivered += fail_at(line, 0);
    return NULL;
}

static void fork_while_reporting(void)
{
    fail_at(1, 0);
    start_threads(2, fail_until_told);
    /* Past their first allocations: a sanitizer's own malloc does not survive a fork. */
    while (delivered < 50)
        usleep(100);
    for (int i = 0; i < 20; i++) {
        const pid_t pid = fork();
        if (pid == 0) {
            alarm(60);
            cucheck_set_sink((cucheck_sink){0});
            fail_at(1, 0);
            _exit(0);
        }
        int status = -1;
        waitpid(pid, &status, 0);
        assert_int_equal(status, 0);
    }
    finished = 1;
    join_threads(2);
}

TEST(a_child_forked_during_a_report_can_report)
{
    const struct child child = run_child(fork_while_reporting);
    assert_int_equal(child.status, 0);
    assert_int_equal(occurrences(child.errors, "site.c:1: error"), 21);
}

static pthread_barrier_t together;

static void *fail_fatally_together(void *thread)
{
    pthread_barrier_wait(&together);
    fail_at(1 + index_of(thread), CUCHECK_FLAG_FATAL);
    return NULL;
}

static int meet_then_dawdle(const cucheck_report *report, void *unused)
{
    (void)unused;
    pthread_barrier_wait(&together);
    usleep(cucheck_report_number(report, CUCHECK_NUMBER_LINE) == 2 ? 200000 : 0);
    return 1;
}

static void say_exiting(void)
{
    fputs("exit handler\n", stderr);
}

static void die_twice_at_once(void)
{
    atexit(say_exiting);
    pthread_barrier_init(&together, NULL, 2);
    cucheck_set_sink((cucheck_sink){meet_then_dawdle, NULL});
    start_threads(2, fail_fatally_together);
    join_threads(2);
}

TEST(two_fatal_checks_at_once_both_report_and_exit_once)
{
    const struct child child = run_child(die_twice_at_once);
    assert_int_equal(child.status, 1);
    assert_int_equal(occurrences(child.errors, ": error: "), 2);
    assert_int_equal(occurrences(child.errors, "exit handler"), 1);
}

static unsigned inner_flags;

static int check_inside(const cucheck_report *report, void *unused)
{
    (void)unused;
    fail_at(2, inner_flags);
    cucheck_set_sink((cucheck_sink){0});
    fprintf(stderr, "still line %lld\n", cucheck_report_number(report, CUCHECK_NUMBER_LINE));
    return 0;
}

static void use_a_checking_sink(void)
{
    cucheck_set_sink((cucheck_sink){check_inside, NULL});
    fail_at(1, 0);
    assert_int_equal(cucheck_report_number(cucheck_last_report(), CUCHECK_NUMBER_LINE), 1);
}

TEST(a_sink_may_use_a_check)
{
    inner_flags = 0;
    struct child child = run_child(use_a_checking_sink);
    assert_int_equal(child.status, 0);
    assert_contains(child.errors, "site.c:2: error");
    assert_contains(child.errors, "still line 1");
    inner_flags = CUCHECK_FLAG_FATAL;
    child = run_child(use_a_checking_sink);
    assert_int_equal(child.status, 1);
    assert_contains(child.errors, "site.c:1: error"); /* the sink never finished with it */
}

static int exit_inside(const cucheck_report *report, void *unused)
{
    (void)unused;
    exit(40 + cucheck_report_code(report));
}

static void fail_while_exiting(void)
{
    fail_at(3, CUCHECK_FLAG_CLEANUP);
}

static void use_an_exiting_sink(void)
{
    atexit(fail_while_exiting);
    cucheck_set_sink((cucheck_sink){exit_inside, NULL});
    fail_at(1, 0);
}

TEST(a_sink_may_exit)
{
    const struct child child = run_child(use_an_exiting_sink);
    assert_int_equal(child.status, 41);
    assert_contains(child.errors, "site.c:3: error");
}

static void fail_in_handler(const cucheck_report *report, void *unused)
{
    (void)report, (void)unused;
    fail_at(2, CUCHECK_FLAG_FATAL);
    _exit(9);
}

static void die_again(void)
{
    fail_at(3, CUCHECK_FLAG_FATAL);
}

static void fail_all_the_way_out(void)
{
    atexit(die_again);
    cucheck_set_fatal_handler((cucheck_fatal_handler){fail_in_handler, NULL});
    fail_at(1, CUCHECK_FLAG_FATAL);
}

TEST(fatal_checks_in_the_handler_and_at_exit_still_end)
{
    const struct child child = run_child(fail_all_the_way_out);
    assert_int_equal(child.status, 1);
    assert_int_equal(occurrences(child.errors, ": error: "), 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sinks_are_swapped_and_freed_while_threads_fail),
        cmocka_unit_test(threads_fold_into_exact_counts),
        cmocka_unit_test(a_child_forked_during_a_report_can_report),
        cmocka_unit_test(two_fatal_checks_at_once_both_report_and_exit_once),
        cmocka_unit_test(a_sink_may_use_a_check),
        cmocka_unit_test(a_sink_may_exit),
        cmocka_unit_test(fatal_checks_in_the_handler_and_at_exit_still_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
