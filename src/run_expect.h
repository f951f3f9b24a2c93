/* --expect: the reports that a test is meant to cause. */
#ifndef RUN_EXPECT_H
#define RUN_EXPECT_H

#include <stdbool.h>
#include <stddef.h>

enum { MOST_EXPECTATIONS = 16, EXPECTED_TEXT_SIZE = 512 };

struct expectations {
    size_t count;
    struct expectation {
        char text[EXPECTED_TEXT_SIZE];
        bool is_met;
    } each[MOST_EXPECTATIONS];
    char first_other[128]; /* the status of the first report that met none */
    bool allows_signal;    /* a crash or a hang was expected, and came */
};

/* False, after a complaint, for a text that cannot be used. */
bool expect_report(struct expectations *expected, const char *text);

/* Takes a report in JSON. Was it expected? */
bool meets_expectation(struct expectations *expected, const char *json, size_t length);

/* False, after a complaint, if a report is missing, or the program's wait status is a crash. */
bool has_ended_as_expected(const struct expectations *expected, int status);

#endif
