#include "support/harness.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <sys/wait.h>

struct captured captured;

void expect_text(const char *text, const char *part, bool wanted, const char *file, int line)
{
    if ((strstr(text, part) != NULL) == wanted)
        return;
    fprintf(stderr, "# %s \"%s\" in:\n%.4000s\n", wanted ? "no" : "unwanted", part, text);
    _fail(file, line);
}

void expect_between(double value, double low, double high, const char *file, int line)
{
    if (value >= low && value <= high)
        return;
    fprintf(stderr, "# %g is not between %g and %g\n", value, low, high);
    _fail(file, line);
}

int occurrences(const char *text, const char *part)
{
    int count = 0;
    const char *const end = text + strlen(text);
    for (const size_t length = strlen(part); text + length <= end; text++)
        count += *text == *part && memcmp(text, part, length) == 0;
    return count;
}

static void join(const cucheck_report *report, const char *(*item)(const cucheck_report *, size_t),
                 char *buffer, size_t size)
{
    size_t used = 0;
    buffer[0] = '\0';
    for (size_t i = 0; item(report, i) && used < size; i++)
        used += (size_t)snprintf(buffer + used, size - used, "%s\n", item(report, i));
}

static int capture(const cucheck_report *report, void *unused)
{
    (void)unused;
    captured.count++;
    captured.code = cucheck_report_code(report);
    captured.line = (int)cucheck_report_number(report, CUCHECK_NUMBER_LINE);
    captured.library = cucheck_report_library(report);
    cucheck_format_report(report, CUCHECK_FORMAT_TEXT, captured.text, sizeof captured.text);
    join(report, cucheck_report_cause, captured.causes, sizeof captured.causes);
    join(report, cucheck_report_hint, captured.hints, sizeof captured.hints);
    return 0;
}

int start_capture(void **state)
{
    (void)state;
    memset(&captured, 0, sizeof captured);
    cucheck_set_sink((cucheck_sink){capture, NULL});
    return 0;
}

static char scratch[] = "/tmp/cucheck-test.XXXXXX";
static pid_t scratch_owner;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

__attribute__((destructor)) static void remove_scratch(void)
{
    if (scratch_owner == getpid())
        nftw(scratch, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(const char *name)
{
    static char path[PATH_MAX];
    if (!scratch_owner) {
        assert_non_null(mkdtemp(scratch));
        scratch_owner = getpid();
    }
    snprintf(path, sizeof path, "%s/%s", scratch, name);
    return path;
}

const char *read_text(const char *path)
{
    static char *text;
    static size_t capacity;
    FILE *const file = fopen(path, "r");
    const bool has_text = file && getdelim(&text, &capacity, '\0', file) > 0;
    if (file)
        fclose(file);
    return has_text ? text : "";
}

struct child run_child(void (*body)(void))
{
    const int errors = open(scratch_path("stderr"), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, 0600);
    fflush(NULL);
    const pid_t pid = fork();
    if (pid == 0) {
        dup2(errors, STDERR_FILENO);
        /* A failed assertion must end the child, not jump back into cmocka's loop. */
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        signal(SIGSEGV, SIG_DFL);
        alarm(120);
        body();
        exit(0);
    }
    close(errors);
    int status = 0;
    assert_int_equal(waitpid(pid, &status, 0), pid);
    return (struct child){WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                          read_text(scratch_path("stderr"))};
}

uint32_t next_random(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*seed >> 33U);
}

int fail_at(int line, unsigned flags)
{
    const cucheck_site site = CUCHECK_SITE("cufftDestroy(plan)", "site.c", line, "caller");
    return cucheck_check(&site, CUCHECK_LIB_CUFFT, 1, flags, NULL, NULL);
}
