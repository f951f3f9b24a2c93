/* The built-in sinks and the settings. Every report here is made in a child. */
#include "support/harness.h"

#include <malloc.h>
#include <pty.h>

static const char headline[] =
    "site.c:5: error: cuFFT: CUFFT_INVALID_PLAN (1) from cufftDestroy(plan)\n";

/* In place of the system's, under both of the names that the library may have been built to call.
 */
void syslog_stand_in(int priority, const char *format, const char *line) __asm__("syslog");
void syslog_stand_in(int priority, const char *format, const char *line)
{
    printf("syslog %d %s: %s\n", priority, format, line);
}
void checked_stand_in(int priority, int flag, const char *format,
                      const char *line) __asm__("__syslog_chk");
void checked_stand_in(int priority, int flag, const char *format, const char *line)
{
    (void)flag;
    syslog_stand_in(priority, format, line);
}

static const char *const *variables;
static void (*child_body)(void);

static void set_variables_and_run(void)
{
    dup2(STDERR_FILENO, STDOUT_FILENO);
    for (const char *const *each = variables; *each; each++)
        putenv((char *)*each);
    assert_int_equal(chdir(scratch_path("")), 0);
    child_body();
}

static struct child run_with(void (*body)(void), const char *const *settings)
{
    variables = settings;
    child_body = body;
    return run_child(set_variables_and_run);
}
#define RUN(body, ...) run_with(body, (const char *const[]){__VA_ARGS__, NULL})

static void fail_once(void)
{
    fail_at(5, 0);
}

static void fail_twice(void)
{
    fail_at(5, 0);
    fail_at(6, 0);
}

static void fail_fatally(void)
{
    printf("unflushed output");
    fail_at(5, CUCHECK_FLAG_FATAL);
}

TEST(fatal_exits_or_aborts)
{
    struct child child = RUN(fail_fatally, NULL);
    assert_int_equal(child.status, 1);
    assert_contains(child.errors, headline);
    child = RUN(fail_fatally, "CUCHECK_ABORT= Yes\r");
    assert_int_equal(child.status, 134);
    assert_contains(child.errors, "unflushed output");
}

TEST(settings_as_people_type_them)
{
    assert_string_equal(RUN(fail_once, "CUCHECK_LOG= None\r\n").errors, "");
    assert_contains(RUN(fail_once, "CUCHECK_FORMAT=JSON ").errors, "{\"version\":1,");
    assert_lacks(RUN(fail_once, "CUCHECK_BACKTRACE=OFF").errors, "stack:");
    assert_contains(RUN(fail_once, "CUCHECK_LOG=", "CUCHECK_BACKTRACE=").errors, "stack:");
    assert_contains(RUN(fail_once, "SLURM_PROCID=2", "OMPI_COMM_WORLD_RANK=17").errors, "rank 17,");
    assert_contains(RUN(fail_once, "SLURM_PROCID=0", "RANK=5").errors, "rank 5,");
    assert_contains(RUN(fail_once, "PMIX_RANK=0", "RANK=5", "LOCAL_RANK=1").errors, "rank 5,");
    assert_contains(RUN(fail_once, "PMIX_RANK=4", "RANK=0").errors, "rank 4,");
}

TEST(a_wrong_value_gets_one_warning)
{
    const struct child child =
        RUN(fail_twice, "CUCHECK_FORMAT=xml", "CUCHECK_FOLD=\033", "CUCHECK_LOG=%q.log");
    assert_int_equal(occurrences(child.errors, "ignoring CUCHECK_FORMAT=\"xml\": use text or json"),
                     1);
    assert_int_equal(occurrences(child.errors, "ignoring CUCHECK_FOLD=\"\\x1b\""), 1);
    assert_int_equal(occurrences(child.errors, "must be followed by h, p, r or %"), 1);
    assert_int_equal(occurrences(child.errors, ": error: "), 2);
}

static void fail_and_name_the_log(void)
{
    char host[64] = "";
    gethostname(host, sizeof host - 1);
    fail_twice();
    printf("%s-%d-3%%.log", host, getpid());
}

TEST(a_file_is_named_for_its_process)
{
    const struct child child =
        RUN(fail_and_name_the_log, "CUCHECK_LOG=%h-%p-%r%%.log", "PMI_RANK=3");
    assert_int_equal(occurrences(read_text(scratch_path(child.errors)), ": error: "), 2);
}

TEST(a_log_that_fails_falls_back_with_the_reason)
{
    struct child child = RUN(fail_once, "CUCHECK_LOG=missing/log");
    assert_contains(child.errors, "cannot write the log missing/log: No such file");
    assert_contains(child.errors, headline);
    child = RUN(fail_once, "CUCHECK_LOG=/dev/full");
    assert_contains(child.errors, "No space left");
    assert_contains(child.errors, headline);
}

static void fail_with_stderr_closed(void)
{
    close(STDERR_FILENO);
    fail_once();
}

static void fail_into_a_broken_pipe(void)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    dup2(ends[1], STDERR_FILENO);
    close(ends[0]);
    fail_once();
}

TEST(syslog_gets_one_line_and_is_the_last_resort)
{
    assert_contains(RUN(fail_with_stderr_closed, NULL).errors, "syslog 3 %s: site.c:5: error");
    assert_contains(RUN(fail_into_a_broken_pipe, NULL).errors, "syslog 3 %s: site.c:5: error");
    const struct child child = RUN(fail_once, "CUCHECK_LOG=SysLog");
    assert_int_equal(occurrences(child.errors, "\n"), 1);
    assert_contains(child.errors, "; stack: ");
}

static void fail_on_a_terminal(void)
{
    int terminal = -1;
    int device = -1;
    char shown[256] = "";
    assert_int_equal(openpty(&terminal, &device, NULL, NULL, NULL), 0);
    dup2(device, STDERR_FILENO);
    fail_once();
    assert_true(read(terminal, shown, sizeof shown - 1) > 0);
    puts(shown);
}

TEST(colour_only_on_a_terminal)
{
    assert_contains(RUN(fail_on_a_terminal, "TERM=xterm", "CUCHECK_BACKTRACE=0").errors,
                    "\033[1;31merror:");
    assert_contains(
        RUN(fail_on_a_terminal, "TERM=xterm", "CUCHECK_BACKTRACE=0", "NO_COLOR=1").errors,
        "site.c:5: error:");
    assert_lacks(RUN(fail_once, "TERM=xterm").errors, "\033");
}

static void fail_a_million_times(void)
{
    fail_once();
    const size_t heap = mallinfo2().uordblks;
    for (int i = 1; i < 1000007; i++)
        assert_int_equal(fail_at(5, 0), 1);
    assert_int_equal(cucheck_report_number(cucheck_last_report(), CUCHECK_NUMBER_COUNT), 1000007);
    assert_in_range(mallinfo2().uordblks, 0, heap + 65536);
}

static void repeat_then_die(void)
{
    for (int i = 0; i < 3; i++)
        fail_once();
    fail_fatally();
}

TEST(repeats_are_folded)
{
    struct child child = RUN(fail_a_million_times, NULL);
    assert_int_equal(child.status, 0);
    assert_int_equal(occurrences(child.errors, ": error: "), 1);
    assert_int_equal(occurrences(child.errors, ": note: "), 7);
    assert_contains(child.errors, ", 1000007 times");
    assert_in_range(strlen(child.errors), 1, 65535);
    child = RUN(repeat_then_die, "CUCHECK_ABORT=1");
    assert_int_equal(occurrences(child.errors, ": error: "), 2);
    assert_contains(child.errors, ", 3 times");
    assert_int_equal(occurrences(RUN(repeat_then_die, "CUCHECK_FOLD=0").errors, ": error: "), 4);
}

static void fail_at_many_sites(void)
{
    for (int line = 1; line <= 4500; line++)
        fail_at(line, 0);
}

TEST(sites_past_the_fold_table_are_still_reported)
{
    assert_int_equal(
        occurrences(RUN(fail_at_many_sites, "CUCHECK_BACKTRACE=0").errors, ": error: "), 4500);
}

static void use_an_own_log(void)
{
    assert_null(cucheck_log_open("%z", CUCHECK_FORMAT_TEXT));
    cucheck_log *const log = cucheck_log_open("own.jsonl", CUCHECK_FORMAT_JSON);
    cucheck_set_sink(cucheck_log_sink(log));
    fail_once();
    fail_once();
    cucheck_set_sink((cucheck_sink){0});
    cucheck_log_close(log);
}

TEST(a_programs_own_log)
{
    assert_contains(RUN(use_an_own_log, NULL).errors, "a % in the path must be");
    const char *const text = read_text(scratch_path("own.jsonl"));
    assert_int_equal(occurrences(text, "\n"), 2);
    assert_contains(text, "\"origin\":\"repeat\"");
}

/* Each report is longer than a pipe writes at once. */
static void fail_at_length(int letter)
{
    char text[2000] = "";
    memset(text, letter, sizeof text - 1);
    for (int line = 1; line <= 40; line++) {
        const cucheck_site site = CUCHECK_SITE(text, text, line, text);
        cucheck_check(&site, CUCHECK_LIB_CUFFT, 1, 0, NULL, "%s", text);
    }
}

static void fail_in_many_processes(void)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    for (int letter = 'W'; letter <= 'Z'; letter++) {
        if (fork() == 0) {
            dup2(ends[1], STDERR_FILENO);
            fail_at_length(letter);
            _exit(0);
        }
    }
    close(ends[1]);
    FILE *const input = fdopen(ends[0], "r");
    static char line[16384];
    int whole = 0;
    while (fgets(line, sizeof line, input)) {
        const char *const call = strstr(line, "\"call\":\"");
        char own[3] = "??";
        if (call)
            memcpy(own, call + strlen("\"call\":\""), 2);
        whole += line[0] == '{' && occurrences(line, "{\"version\"") == 1 &&
                 occurrences(line, own) >= 4 * 1998;
    }
    fclose(input);
    printf("%d whole", whole);
}

TEST(processes_do_not_interleave_in_a_pipe)
{
    assert_string_equal(
        RUN(fail_in_many_processes, "CUCHECK_FORMAT=json", "CUCHECK_BACKTRACE=0").errors,
        "160 whole");
}

static void fail_with(const char *message, unsigned flags)
{
    const cucheck_site site = CUCHECK_SITE("solve()", "site.c", 5, "step");
    cucheck_check(&site, CUCHECK_LIB_CUFFT, 1, flags, NULL, "%s", message);
}

static void fail_with_three_messages(void)
{
    static const char *const messages[] = {"first", "second", "third"};
    for (int i = 0; i < 7; i++)
        fail_with(messages[i % 3], 0);
}

static int pass_on(const cucheck_report *report, void *unused)
{
    (void)report, (void)unused;
    return 1;
}

static void do_so_through_a_sink_then_die(void)
{
    cucheck_set_sink((cucheck_sink){pass_on, NULL});
    fail_with_three_messages();
    fail_with("first", CUCHECK_FLAG_FATAL);
}

TEST(only_true_repeats_fold)
{
    struct child child = RUN(fail_with_three_messages, NULL);
    assert_int_equal(occurrences(child.errors, ": error: "), 3);
    assert_int_equal(occurrences(child.errors, ", 2 times"), 2);
    assert_int_equal(occurrences(child.errors, "message: third\n"), 2);
    child = RUN(do_so_through_a_sink_then_die, NULL);
    assert_int_equal(occurrences(child.errors, ": error: "), 4);
    assert_int_equal(child.status, 1);
}

static void chatter_then_repeat(void)
{
    char message[16];
    for (int i = 0; i < 5000; i++)
        fail_with((snprintf(message, sizeof message, "%d", i), message), 0);
    for (int i = 0; i < 5; i++)
        fail_at(6, 0);
}

TEST(a_site_that_never_repeats_leaves_room_for_the_others)
{
    assert_int_equal(
        occurrences(RUN(chatter_then_repeat, "CUCHECK_BACKTRACE=0").errors, ": error: "), 5001);
}

static int print_count(const cucheck_report *report, void *result)
{
    fprintf(stderr, "[%lld]", cucheck_report_number(report, CUCHECK_NUMBER_COUNT));
    return *(const int *)result;
}

static int wrapped_result;

static cucheck_log *repeat_into_a_wrapped_sink(void)
{
    cucheck_log *const log = cucheck_log_wrap((cucheck_sink){print_count, &wrapped_result});
    CUCHECK_SCOPED_SINK(cucheck_log_sink(log));
    for (int i = 0; i < 123; i++)
        fail_once();
    return log;
}

static void repeat_and_close(void)
{
    cucheck_log_close(repeat_into_a_wrapped_sink());
}

static void repeat_and_leave_open(void)
{
    repeat_into_a_wrapped_sink();
}

static void repeat_and_pass_on(void)
{
    wrapped_result = 1;
    repeat_and_close();
}

static int hand_to(const cucheck_report *report, void *log)
{
    const cucheck_sink sink = cucheck_log_sink(log);
    return sink.write(report, sink.data);
}

static void repeat_through_another_sink(void)
{
    cucheck_log *const log = cucheck_log_wrap((cucheck_sink){print_count, &wrapped_result});
    cucheck_set_sink((cucheck_sink){hand_to, log});
    for (int i = 0; i < 12; i++)
        fail_once();
    fail_at(6, 0);
    cucheck_set_sink((cucheck_sink){0});
    cucheck_log_close(log);
}

TEST(a_wrapped_sink_gets_the_first_report_and_then_counts)
{
    assert_string_equal(RUN(repeat_and_close, NULL).errors, "[1][10][100][123]");
    assert_string_equal(RUN(repeat_through_another_sink, NULL).errors, "[1][10][1][12]");
    assert_int_equal(occurrences(RUN(repeat_and_close, "CUCHECK_FOLD=0").errors, "[1]"), 123);

    const char *const errors = RUN(repeat_and_pass_on, NULL).errors;
    assert_int_equal(occurrences(errors, headline), 1);
    assert_int_equal(occurrences(errors, ": note: "), 3);
    assert_contains(errors, ", 123 times");
}

TEST(a_wrapped_sink_is_not_called_at_exit)
{
    const char *const errors = RUN(repeat_and_leave_open, NULL).errors;
    assert_contains(errors, "[1][10][100]site.c:5: note: ");
    assert_contains(errors, ", 123 times");
}

static int fail_inside(const cucheck_report *report, void *unused)
{
    (void)report, (void)unused;
    return fail_at(7, 0) != 1;
}

static void misuse_a_wrapped_sink(void)
{
    assert_null(cucheck_log_wrap((cucheck_sink){0}));
    cucheck_set_sink(cucheck_log_sink(cucheck_log_wrap((cucheck_sink){fail_inside, NULL})));
    for (int i = 0; i < 10; i++)
        fail_once();
}

TEST(a_wrapped_sink_may_use_checks)
{
    const char *const errors = RUN(misuse_a_wrapped_sink, NULL).errors;
    assert_contains(errors, "`write` is NULL");
    assert_int_equal(occurrences(errors, "site.c:7: error"), 1);
    assert_int_equal(occurrences(errors, ", 2 times"), 1);
    assert_lacks(errors, "site.c:5");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fatal_exits_or_aborts),
        cmocka_unit_test(settings_as_people_type_them),
        cmocka_unit_test(a_wrong_value_gets_one_warning),
        cmocka_unit_test(a_file_is_named_for_its_process),
        cmocka_unit_test(a_log_that_fails_falls_back_with_the_reason),
        cmocka_unit_test(syslog_gets_one_line_and_is_the_last_resort),
        cmocka_unit_test(colour_only_on_a_terminal),
        cmocka_unit_test(repeats_are_folded),
        cmocka_unit_test(sites_past_the_fold_table_are_still_reported),
        cmocka_unit_test(a_programs_own_log),
        cmocka_unit_test(processes_do_not_interleave_in_a_pipe),
        cmocka_unit_test(only_true_repeats_fold),
        cmocka_unit_test(a_site_that_never_repeats_leaves_room_for_the_others),
        cmocka_unit_test(a_wrapped_sink_gets_the_first_report_and_then_counts),
        cmocka_unit_test(a_wrapped_sink_is_not_called_at_exit),
        cmocka_unit_test(a_wrapped_sink_may_use_checks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
