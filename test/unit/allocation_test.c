/* Fails the Nth allocation, for every N: alone, and with all that follow it. libdw's own are
 * spared, since it crashes on some; the last test exhausts real memory instead, which the library
 * sees coming. */
#include "support/harness.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/resource.h>

static long countdown; /* 0: never fail */
static bool keep_failing, has_failed;
static uintptr_t libdw_start, libdw_end;

/* These run before a sanitizer has started, and pass on to its allocator. */
#define UNSANITIZED __attribute__((no_sanitize("address", "thread", "undefined")))

UNSANITIZED static bool fails_now(const void *caller)
{
    if ((uintptr_t)caller >= libdw_start && (uintptr_t)caller < libdw_end)
        return false;
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
    if (gettid() != getpid()) /* they cannot start a thread without memory */
        return false;
#endif
    if ((countdown > 0 && --countdown == 0) || (has_failed && keep_failing)) {
        has_failed = true;
        errno = ENOMEM;
        return true;
    }
    return false;
}

#define FAILING(name, parameters, ...)                                            \
    UNSANITIZED void *name parameters                                             \
    {                                                                             \
        static void *(*next)parameters; /* NOLINT(bugprone-macro-parentheses) */  \
        if (!next)                                                                \
            next = __extension__(__typeof__(next)) dlsym(RTLD_NEXT, #name);       \
        return fails_now(__builtin_return_address(0)) ? NULL : next(__VA_ARGS__); \
    }
FAILING(malloc, (size_t size), size)
FAILING(calloc, (size_t nmemb, size_t size), nmemb, size)
FAILING(realloc, (void *ptr, size_t size), ptr, size)

enum { NOTHING_FAILED = 42 };
static long failing_allocation;

static int take(const cucheck_report *report, void *unused)
{
    (void)report, (void)unused;
    return 0;
}

static void report_and_end(void)
{
    countdown = failing_allocation;
    CUCHECK_TRY_AS(CUCHECK_LIB_CUDA, 35);
    cucheck_log_close(cucheck_log_open("none", CUCHECK_FORMAT_TEXT));
    cucheck_log_close(cucheck_log_wrap((cucheck_sink){take, NULL}));
    cucheck_timer_destroy(cucheck_timer_create("label"));
    cucheck_event_destroy(cucheck_event_create());
    cucheck_register_library("own", &(cucheck_status_row){.code = 1, .name = "ONE"}, 1);
    _exit(has_failed ? 0 : NOTHING_FAILED);
}

static void sweep(void)
{
    for (failing_allocation = 1;; failing_allocation++) {
        const struct child child = run_child(report_and_end);
        if (child.status != 0 && child.status != NOTHING_FAILED)
            fail_msg("status %d at allocation %ld: %s", child.status, failing_allocation,
                     child.errors);
        assert_contains(child.errors,
                        "error: CUDA runtime: cudaErrorInsufficientDriver (35) from 35");
        if (child.status == NOTHING_FAILED)
            break;
    }
    assert_true(failing_allocation > 10);
}

TEST(one_allocation_fails)
{
    keep_failing = false;
    sweep();
}

TEST(memory_runs_out)
{
    keep_failing = true;
    sweep();
}

static size_t spare_bytes;

static void report_within_a_limit(void)
{
    const size_t used = strtoul(read_text("/proc/self/statm"), NULL, 10) * (size_t)getpagesize();
    const struct rlimit limit = {used + spare_bytes, used + spare_bytes};
    setrlimit(RLIMIT_AS, &limit);
    fail_at(5, 0);
    _exit(0);
}

TEST(the_address_space_is_nearly_full)
{
    if (dlsym(RTLD_DEFAULT, "__sanitizer_get_heap_size"))
        skip(); /* a sanitizer ends the process when it cannot map memory */
    struct child child = {0, ""};
    for (spare_bytes = 4096; spare_bytes < (size_t)1 << 30U; spare_bytes += spare_bytes / 2) {
        child = run_child(report_within_a_limit);
        assert_int_equal(child.status, 0);
        assert_contains(child.errors, "site.c:5: error");
    }
    assert_contains(child.errors, "report_within_a_limit");
}

static void find_libdw(void)
{
    const char *const maps = read_text("/proc/self/maps");
    for (const char *name = strstr(maps, "/libdw"); name; name = strstr(name + 1, "/libdw")) {
        const char *const line = (const char *)memrchr(maps, '\n', (size_t)(name - maps)) + 1;
        char *end = NULL;
        const uintptr_t start = strtoul(line, &end, 16);
        libdw_start = libdw_start ? libdw_start : start;
        libdw_end = strtoul(end + 1, NULL, 16);
    }
}

int main(void)
{
    /* Keeps a real driver out: it exits when an allocation fails while it loads. */
    char stub[4096];
    snprintf(stub, sizeof stub, "%s/test/stub/libcuda.so.1", getenv("BUILD"));
    if (!dlopen(stub, RTLD_NOW))
        return 1;
    find_libdw();
    const struct CMUnitTest tests[] = {cmocka_unit_test(one_allocation_fails),
                                       cmocka_unit_test(memory_runs_out),
                                       cmocka_unit_test(the_address_space_is_nearly_full)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
