/* What the cmocka tests share. */
#ifndef HARNESS_H
#define HARNESS_H

#include <cucheck.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef __cplusplus
extern "C" {
#endif

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)
#define assert_contains(text, part) expect_text(text, part, true, __FILE__, __LINE__)
#define assert_lacks(text, part) expect_text(text, part, false, __FILE__, __LINE__)
void expect_text(const char *text, const char *part, bool wanted, const char *file, int line);

#define assert_between(value, low, high) expect_between(value, low, high, __FILE__, __LINE__)
void expect_between(double value, double low, double high, const char *file, int line);

int occurrences(const char *text, const char *part);

/* What the process's sink has received since start_capture. */
struct captured {
    int count;
    int code;
    int line;
    cucheck_library library;
    char text[16384];
    char causes[4096];
    char hints[4096];
};
extern struct captured captured;
int start_capture(void **state);
#define CAPTURING(test) cmocka_unit_test_setup(test, start_capture)

/* Runs `body` in a forked child, which then calls exit(0), and collects its stderr. Settings are
 * read once, so a program whose children set them must make no report itself. */
struct child {
    int status; /* as a shell gives it: 134 for SIGABRT */
    const char *errors;
};
struct child run_child(void (*body)(void));

/* A path in a folder that is removed at exit, and a file's contents; both last until the next call.
 */
const char *scratch_path(const char *name);
const char *read_text(const char *path);

/* Seeded, and the same everywhere. */
uint32_t next_random(uint64_t *seed);

/* Reports status 1 of cuFFT, which no machine's set-up changes, at site.c and `line`. */
int fail_at(int line, unsigned flags);

#ifdef __cplusplus
}
#endif

#endif
