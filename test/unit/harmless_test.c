/* A report leaves the program's descriptors, locks, dlerror and other threads alone. */
#include "support/harness.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <helper_timer.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define assert_passes(body)                         \
    do {                                            \
        const struct child ended = run_child(body); \
        if (ended.status != 0)                      \
            fail_msg("%.3000s", ended.errors);      \
    } while (0)

static int count_descriptors(void)
{
    DIR *const listing = opendir("/proc/self/fd");
    int count = 0;
    while (readdir(listing))
        count++;
    closedir(listing);
    return count;
}

__attribute__((noinline)) static void fail_deeper(int depth)
{
    volatile char page[5000] = {0};
    if (depth)
        fail_deeper(depth - 1 + page[0]);
    else
        fail_at(2, 0);
    __asm__ volatile("");
}

static void close_all_and_reuse(void)
{
    const int before = count_descriptors();
    fail_at(1, 0);
    assert_int_equal(count_descriptors(), before);

    int files[8];
    struct stat status;
    closefrom(3);
    for (int i = 0; i < 8; i++)
        files[i] = open(scratch_path("own"), O_RDWR | O_CREAT, 0600);
    fail_deeper(20);
    for (int i = 0; i < 8; i++) {
        assert_int_equal(fstat(files[i], &status), 0);
        assert_true(S_ISREG(status.st_mode) && status.st_size == 0);
    }
    assert_string_equal(cucheck_report_frame(cucheck_last_report(), 3)->function, "fail_deeper");
}

TEST(no_descriptor_is_kept_or_touched)
{
    assert_passes(close_all_and_reuse);
}

/* As another process sees it. */
static bool is_wholly_locked(int file, short type)
{
    const pid_t child = fork();
    if (child == 0) {
        struct flock lock = {.l_type = F_WRLCK};
        _exit(fcntl(file, F_GETLK, &lock) == 0 && lock.l_type == type && lock.l_start == 0 &&
              lock.l_len == 0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    return WEXITSTATUS(status);
}

static void report_under_locks(void)
{
    assert_int_equal(lockf(STDERR_FILENO, F_LOCK, 0), 0);
    fail_at(1, 0);
    assert_true(is_wholly_locked(STDERR_FILENO, F_WRLCK));

    const int log = open(scratch_path("log"), O_RDWR | O_CREAT, 0600);
    const int before = count_descriptors();
    cucheck_set_sink(cucheck_log_sink(cucheck_log_open(scratch_path("log"), CUCHECK_FORMAT_LINE)));
    assert_int_equal(fcntl(log, F_SETLK, &(struct flock){.l_type = F_RDLCK}), 0);
    for (int line = 2; line < 6; line++)
        fail_at(line, 0);
    assert_true(is_wholly_locked(log, F_RDLCK));
    assert_int_equal(count_descriptors(), before + 1);
    assert_int_equal(lockf(log, F_ULOCK, 0), 0);
    fail_at(6, 0);
    assert_int_equal(count_descriptors(), before);

    /* The descriptor that was kept for the lock's sake is closed, and its number reused. */
    assert_int_equal(lockf(log, F_LOCK, 0), 0);
    fail_at(7, 0);
    closefrom(log + 1);
    const int own = open(scratch_path("log"), O_RDWR);
    fail_at(8, 0);
    assert_int_equal(lseek(own, 0, SEEK_CUR), 0);
    assert_int_equal(occurrences(read_text(scratch_path("log")), ": error: "), 7);
}

TEST(locks_on_stderr_and_the_log_are_kept)
{
    assert_passes(report_under_locks);
}

static void report_with_dlerror_pending(void)
{
    assert_null(dlopen("./no-such-plugin.so", RTLD_NOW));
    CUCHECK_TRY_AS(CUCHECK_LIB_CUDA, 35); /* looks for the driver, or at it */
    CUCHECK_TRY_AS(CUCHECK_LIB_CUBLAS, 3);
    const char *const error = dlerror();
    assert_contains(error ? error : "", "no-such-plugin");
}

static void the_same_with_a_driver(void)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/test/fake/libcuda.so.1", getenv("BUILD"));
    assert_non_null(dlopen(path, RTLD_NOW));
    report_with_dlerror_pending();
    assert_string_equal(cucheck_report_text(cucheck_last_report(), CUCHECK_TEXT_DEVICE_NAME),
                        "Fake GPU");
}

TEST(a_pending_dlerror_is_kept)
{
    assert_passes(report_with_dlerror_pending);
    assert_passes(the_same_with_a_driver);
}

static void *fail_into(void *log)
{
    const cucheck_sink sink = cucheck_log_sink(log);
    const cucheck_site site = CUCHECK_SITE("call", "stuck.c", 1, "");
    cucheck_check(&site, CUCHECK_LIB_CUFFT, 1, 0, &sink, NULL);
    return NULL;
}

static void fill(int pipe_end)
{
    const int flags = fcntl(pipe_end, F_GETFL);
    fcntl(pipe_end, F_SETFL, flags | O_NONBLOCK);
    while (write(pipe_end, "x", 1) == 1) {
    }
    fcntl(pipe_end, F_SETFL, flags);
}

static void report_into_full_pipes(void)
{
    /* stdout never drains, so its thread stays stuck for the whole test. */
    int ends[2];
    pthread_t stuck;
    assert_int_equal(pipe(ends), 0);
    fill(ends[1]);
    dup2(ends[1], STDOUT_FILENO);
    fail_at(1, 0);
    pthread_create(&stuck, NULL, fail_into, cucheck_log_open("stdout", CUCHECK_FORMAT_LINE));
    pthread_detach(stuck);

    assert_int_equal(mkfifo(scratch_path("fifo"), 0600), 0);
    fill(open(scratch_path("fifo"), O_RDWR));
    fail_into(cucheck_log_open(scratch_path("fifo"), CUCHECK_FORMAT_TEXT));

    StopWatchInterface *watch = NULL;
    assert_true(sdkCreateTimer(&watch) && sdkStartTimer(&watch));
    if (fork() == 0)
        _exit(fail_at(2, 0));
    wait(NULL);
    fail_at(3, 0);
    _exit(0);
}

TEST(a_full_pipe_holds_up_only_its_own_writer)
{
    const struct child child = run_child(report_into_full_pipes);
    assert_int_equal(child.status, 0);
    assert_contains(child.errors,
                    "its reader has stopped; the report follows here\nstuck.c:1: error");
    assert_contains(child.errors, "site.c:2: error");
    assert_contains(child.errors, "site.c:3: error");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_descriptor_is_kept_or_touched),
        cmocka_unit_test(locks_on_stderr_and_the_log_are_kept),
        cmocka_unit_test(a_pending_dlerror_is_kept),
        cmocka_unit_test(a_full_pipe_holds_up_only_its_own_writer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
