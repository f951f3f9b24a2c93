/* Runs a program, and prints where its threads are, as the command would.
 *   sample_threads [OPTION]... PROGRAM...
 * It samples until two results in a row hold a text, kills the program, and names the last again.
 *   -u TEXT  the text
 *   -a       PROGRAM is the id of a process, which is left alive
 *   -p       samples as a precaution
 *   -r       samples until the program ends, and gives its status
 *   -s       the same, but stops its main thread each time, whatever that is doing
 *   -t       prints the times taken */
#include "threads/stop.h"
#include "threads/threads.h"
#include "util/clock.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_precaution;
static bool prints_times;

static char *describe(const struct thread_sample *sample)
{
    const double start = monotonic_ms();
    json_t *const threads = describe_threads(sample);
    char *const text = json_dumps(threads, JSON_COMPACT);
    json_decref(threads);
    if (prints_times)
        fprintf(stderr, "naming: %.1f ms, %zu bytes\n", monotonic_ms() - start, strlen(text));
    return text;
}

static struct thread_sample *take(pid_t pid)
{
    const double start = monotonic_ms();
    struct thread_sample *const sample = sample_threads(pid, is_precaution);
    if (prints_times)
        fprintf(stderr, "sample: %.1f ms\n", monotonic_ms() - start);
    return sample;
}

static int sample_until(pid_t pid, const char *wanted, bool is_child)
{
    const double deadline = monotonic_ms() + 30000;
    int found = 0;
    struct thread_sample *sample = NULL;
    while (found < 2 && monotonic_ms() < deadline) {
        free_thread_sample(sample);
        sample = take(pid);
        if (!sample)
            return 3;
        char *const text = describe(sample);
        found = strstr(text, wanted) ? found + 1 : 0;
        free(text);
        usleep(10000);
    }
    if (is_child) {
        kill(pid, SIGKILL);
        waitpid(pid, NULL, 0);
    }
    char *const text = describe(sample);
    puts(text);
    free(text);
    free_thread_sample(sample);
    return found < 2;
}

static bool is_always_safe(void *data)
{
    (void)data;
    return true;
}

static void ignore_registers(const struct registers *registers, void *data)
{
    (void)registers, (void)data;
}

/* Any stop that its parent hears of is printed, and undone. */
static int sample_to_the_end(pid_t pid, bool always_stops)
{
    long done = 0;
    long timed_out = 0;
    for (int status = 0;; usleep(100)) {
        if (always_stops) {
            const int error =
                stop_and_look(&(struct stop){pid, is_always_safe, ignore_registers, NULL});
            done += error == 0;
            timed_out += error == ETIMEDOUT;
        } else {
            struct thread_sample *const sample = take(pid);
            done += sample != NULL;
            free_thread_sample(sample);
        }
        if (waitpid(pid, &status, WNOHANG | WUNTRACED) == 0)
            continue;
        if (!WIFSTOPPED(status)) {
            printf("{\"done\": %ld, \"timed_out\": %ld}\n", done, timed_out);
            return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
        }
        printf("stopped by %d\n", WSTOPSIG(status));
        kill(pid, SIGCONT);
    }
}

int main(int argc, char **argv)
{
    const char *wanted = "";
    bool repeats = false;
    bool always_stops = false;
    bool is_child = true;
    for (int option; (option = getopt(argc, argv, "+aprstu:")) != -1;) {
        is_child &= option != 'a';
        is_precaution |= option == 'p';
        repeats |= option == 'r' || option == 's';
        always_stops |= option == 's';
        prints_times |= option == 't';
        wanted = option == 'u' ? optarg : wanted;
    }
    const pid_t pid = is_child ? fork() : (pid_t)strtol(argv[optind], NULL, 10);
    if (pid == 0) {
        execvp(argv[optind], argv + optind);
        _exit(127);
    }
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    sigprocmask(SIG_BLOCK, &children, NULL);
    return repeats ? sample_to_the_end(pid, always_stops) : sample_until(pid, wanted, is_child);
}
