#include "support/harness.h"

#include <pthread.h>
#include <time.h>

enum { FORMATTED_SIZE = 1 << 18 };
static char formatted[FORMATTED_SIZE];

static const char *last_as(cucheck_format format)
{
    assert_in_range(
        cucheck_format_report(cucheck_last_report(), format, formatted, sizeof formatted), 1,
        sizeof formatted - 1);
    return formatted;
}

TEST(a_report_says_who_and_when)
{
    char host[64] = "";
    gethostname(host, sizeof host - 1);
    fail_at(5, 0);
    const cucheck_report *const report = cucheck_last_report();
    assert_string_equal(cucheck_report_text(report, CUCHECK_TEXT_HOST), host);
    assert_int_equal(cucheck_report_number(report, CUCHECK_NUMBER_PID), getpid());
    assert_int_equal(cucheck_report_number(report, CUCHECK_NUMBER_THREAD), gettid());
    assert_in_range(cucheck_report_number(report, CUCHECK_NUMBER_TIME_US) / 1000000,
                    time(NULL) - 60, time(NULL) + 1);
    assert_int_equal(cucheck_report_number(report, CUCHECK_NUMBER_FREE_BYTES), -1);
    assert_int_equal(cucheck_report_number(report, (cucheck_number_field)999), -1);
    assert_string_equal(cucheck_report_text(NULL, CUCHECK_TEXT_CALL), "");
    assert_null(cucheck_report_frame(NULL, 0));
    fail_at(6, 0);
    assert_contains(captured.text,
                    "earlier: this process's first failure was CUFFT_INVALID_PLAN (1) at site.c:5");
}

static volatile int failing = 1;
enum { INNER_LINE = __LINE__ + 3 };
__attribute__((always_inline)) static inline void inner(void)
{
    CUCHECK_TRY_AS(CUCHECK_LIB_CUFFT, failing);
}

__attribute__((noinline)) static void outer(void)
{
    inner();
}

TEST(the_backtrace_has_static_and_inlined_functions)
{
    outer();
    const int line = __LINE__ - 1;
    const cucheck_frame *const frames[] = {cucheck_report_frame(cucheck_last_report(), 0),
                                           cucheck_report_frame(cucheck_last_report(), 1),
                                           cucheck_report_frame(cucheck_last_report(), 2)};
    assert_string_equal(frames[0]->function, "inner");
    assert_int_equal(frames[0]->line, INNER_LINE);
    assert_true(frames[0]->inlined);
    assert_string_equal(frames[1]->function, "outer");
    assert_int_equal(frames[1]->line, INNER_LINE + 5);
    assert_string_equal(frames[2]->function, __func__);
    assert_int_equal(frames[2]->line, line);
    assert_contains(frames[2]->file, "report_test.c");
}

static void *fail_elsewhere(void *had_none)
{
    *(bool *)had_none = cucheck_last_report() == NULL;
    fail_at(99, 0);
    return NULL;
}

TEST(each_thread_has_its_own_last_report_even_on_a_small_stack)
{
    pthread_t thread;
    pthread_attr_t small;
    bool had_none = false;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, (size_t)128 * 1024);
    fail_at(5, 0);
    assert_int_equal(pthread_create(&thread, &small, fail_elsewhere, &had_none), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&small);
    assert_true(had_none);
    assert_int_equal(captured.line, 99);
    assert_contains(captured.text, "stack:");
    assert_int_equal(cucheck_report_number(cucheck_last_report(), CUCHECK_NUMBER_LINE), 5);
}

TEST(formatting_works_like_snprintf)
{
    fail_at(5, 0);
    for (cucheck_format format = 0; format <= CUCHECK_FORMAT_LINE; format++) {
        const size_t length = strlen(last_as(format));
        assert_int_equal(cucheck_format_report(cucheck_last_report(), format, NULL, 0), length);
        for (size_t size = 1; size < length + 2; size += 7) {
            char *const buffer = malloc(size);
            assert_int_equal(cucheck_format_report(cucheck_last_report(), format, buffer, size),
                             length);
            assert_int_equal(strlen(buffer), size - 1 < length ? size - 1 : length);
            assert_memory_equal(buffer, formatted, strlen(buffer));
            free(buffer);
        }
    }
}

static void fail_with_text(const char *text)
{
    const cucheck_site site = CUCHECK_SITE(text, text, 1, text);
    cucheck_check(&site, CUCHECK_LIB_CUFFT, 1, 0, NULL, "%s", text);
}

TEST(text_stays_text)
{
    fail_with_text("a\"b\\c\n\033[31m%s\xff\xc2\x9b\xc3\xa9");
    assert_contains(last_as(CUCHECK_FORMAT_TEXT),
                    "from a\"b\\c\\n\\x1b[31m%s\\xff\\u009b\xc3\xa9\n");
    assert_contains(last_as(CUCHECK_FORMAT_JSON),
                    "\"call\":\"a\\\"b\\\\c\\n\\u001b[31m%s\\ufffd\\u009b\xc3\xa9\"");

    uint64_t seed = 7;
    for (int round = 0; round < 200; round++) {
        char text[40] = "";
        for (size_t i = 0; i < sizeof text - 1; i++)
            text[i] = (char)(1 + next_random(&seed) % 255);
        fail_with_text(text);
        for (const char *at = last_as(CUCHECK_FORMAT_LINE); *at; at++)
            assert_true((unsigned char)*at >= ' ' && *at != 0x7f);
        assert_int_equal(occurrences(last_as(CUCHECK_FORMAT_JSON), "\n"), 1);
    }
}

TEST(enormous_text_is_cut_and_says_so)
{
    const size_t size = (size_t)8 << 20U;
    char *const text = calloc(size, 1);
    memset(text, '\001', size - 1);
    fail_with_text(text);
    free(text);
    assert_int_equal(strlen(cucheck_report_text(cucheck_last_report(), CUCHECK_TEXT_CALL)), 2047);
    assert_int_equal(occurrences(last_as(CUCHECK_FORMAT_JSON), " [cut]\""), 4);
    assert_contains(last_as(CUCHECK_FORMAT_TEXT), __func__);
}

TEST(a_measurement_prints_with_its_caveats)
{
    const cucheck_measure_result result = {.median_ms = 0.0125, .samples = 3, .bytes_per_s = 2e9};
    FILE *const file = fopen(scratch_path("printed"), "w");
    assert_int_equal(cucheck_measure_print(file, "copy", &result), 0);
    fclose(file);
    const char *const text = read_text(scratch_path("printed"));
    assert_contains(text, "copy: 12.50 us (");
    assert_contains(text,
                    "3 samples), 2.0 GB/s; not gated, so the launch is included; did not settle\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CAPTURING(a_report_says_who_and_when),
        CAPTURING(the_backtrace_has_static_and_inlined_functions),
        CAPTURING(each_thread_has_its_own_last_report_even_on_a_small_stack),
        CAPTURING(formatting_works_like_snprintf),
        CAPTURING(text_stays_text),
        CAPTURING(enormous_text_is_cut_and_says_so),
        CAPTURING(a_measurement_prints_with_its_caveats),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
