/* This program does not link the library, so that dlclose drops the last reference. */
#include "support/harness.h"

#include <dlfcn.h>
#include <pthread.h>

static int name_frames(const cucheck_report *report, void *library)
{
    /* Asking for a frame brings libdw's state into being. */
    return !(__extension__(__typeof__(&cucheck_report_frame))
                 dlsym(library, "cucheck_report_frame"))(report, 0);
}

static void *fail_then_unload(void *unused)
{
    (void)unused;
    char path[4096];
    snprintf(path, sizeof path, "%s/lib/libcucheck.so", getenv("BUILD"));
    void *const library = dlopen(path, RTLD_NOW);
    if (!library)
        return NULL;
    (__extension__(__typeof__(&cucheck_check)) dlsym(library, "cucheck_check"))(
        NULL, CUCHECK_LIB_CUFFT, 1, 0, &(cucheck_sink){name_frames, library}, NULL);
    const char *const name = (__extension__(__typeof__(&cucheck_name))
                                  dlsym(library, "cucheck_name"))(CUCHECK_LIB_CUFFT, 1);
    dlclose(library);
    return (void *)name;
}

TEST(threads_and_strings_outlive_dlclose)
{
    for (int round = 0; round < 3; round++) {
        pthread_t thread;
        void *name = NULL;
        assert_int_equal(pthread_create(&thread, NULL, fail_then_unload, NULL), 0);
        pthread_join(thread, &name);
        assert_non_null(name);
        assert_string_equal(name, "CUFFT_INVALID_PLAN");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(threads_and_strings_outlive_dlclose)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
