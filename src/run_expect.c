#include "run_expect.h"

#include "command.h"

#include <cucheck.h>

#include <jansson.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

bool expect_report(struct expectations *expected, const char *text)
{
    if (is_unset(text)) {
        complain("--expect needs the name of a status, or some text of a report");
        return false;
    }
    if (expected->count == MOST_EXPECTATIONS) {
        complain("--expect can be given at most %d times", MOST_EXPECTATIONS);
        return false;
    }
    if (copy_trimmed(expected->each[expected->count++].text, EXPECTED_TEXT_SIZE, text))
        return true;
    complain("--expect takes at most %d bytes of text", EXPECTED_TEXT_SIZE - 1);
    return false;
}

static const char *text_of(const json_t *object, const char *field)
{
    const char *const text = json_string_value(json_object_get(object, field));
    return text ? text : "";
}

static bool is_cuda(cucheck_library library)
{
    return library == CUCHECK_LIB_CUDA || library == CUCHECK_LIB_DRIVER;
}

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

/* So that line 4 is not found in line 41. */
static bool contains(const char *text, const char *wanted)
{
    const size_t length = strlen(wanted);
    for (const char *at = text; text && (at = strcasestr(at, wanted)); at++)
        if (!is_digit(wanted[length - 1]) || !is_digit(at[length]))
            return true;
    return false;
}

/* Hints and stacks are left out, since they also name what did not happen. */
static bool has_text(const json_t *report, const char *wanted)
{
    static const char *const fields[] = {"name", "call", "kernel", "description", "message"};
    const json_t *const causes = json_object_get(report, "causes");
    char place[PATH_MAX];
    FORMAT(place, "%s:%lld", text_of(report, "file"),
           json_integer_value(json_object_get(report, "line")));
    bool is_found = *text_of(report, "file") && contains(place, wanted);
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        is_found |= contains(text_of(report, fields[i]), wanted);
    for (size_t i = 0; i < json_array_size(causes); i++)
        is_found |= contains(json_string_value(json_array_get(causes, i)), wanted);
    return is_found;
}

/* The runtime's name for a status stands for the driver's too. */
static bool matches(const json_t *report, const char *wanted)
{
    const json_int_t code = json_integer_value(json_object_get(report, "code"));
    if (!wanted[strspn(wanted, "0123456789")])
        return strtoll(wanted, NULL, 10) == code;
    int wanted_code = 0;
    const cucheck_library wanted_library = cucheck_find_status(wanted, &wanted_code);
    if (wanted_library == CUCHECK_LIB_INVALID)
        return has_text(report, wanted);
    const cucheck_library library = cucheck_find_status(text_of(report, "name"), &(int){0});
    return wanted_code == code &&
           (wanted_library == library || (is_cuda(wanted_library) && is_cuda(library)));
}

static bool ends_by_signal(const char *name)
{
    return strcmp(name, cucheck_name(CUCHECK_LIB_SELF, CUCHECK_ERROR_SEGFAULT)) == 0 ||
           strcmp(name, cucheck_name(CUCHECK_LIB_SELF, CUCHECK_ERROR_HANG)) == 0;
}

bool meets_expectation(struct expectations *expected, const char *json, size_t length)
{
    json_t *const report = expected->count ? json_loadb(json, length, 0, NULL) : NULL;
    /* The note of an injection comes whatever the program makes of it. */
    const bool may_count = report && strcmp(text_of(report, "origin"), "injection") != 0;
    bool is_expected = false;
    for (size_t i = 0; may_count && i < expected->count; i++)
        if (matches(report, expected->each[i].text))
            is_expected = expected->each[i].is_met = true;
    if (may_count && !is_expected && !*expected->first_other)
        FORMAT(expected->first_other, "%s", text_of(report, "name"));
    expected->allows_signal |= is_expected && ends_by_signal(text_of(report, "name"));
    json_decref(report);
    return is_expected;
}

bool has_ended_as_expected(const struct expectations *expected, int status)
{
    bool has_all = true;
    for (size_t i = 0; i < expected->count; i++) {
        if (expected->each[i].is_met)
            continue;
        has_all = false;
        complain("a report with \"%s\" was expected, and none came%s%s", expected->each[i].text,
                 *expected->first_other ? "; there was one of " : "", expected->first_other);
    }
    /* A fatal check may abort, and so does an exception that nothing catches. */
    if (!has_all || !WIFSIGNALED(status) || WTERMSIG(status) == SIGABRT || expected->allows_signal)
        return has_all;
    complain("the expected report came, but signal %d (%s) ended the program", WTERMSIG(status),
             strsignal(WTERMSIG(status)));
    return false;
}
