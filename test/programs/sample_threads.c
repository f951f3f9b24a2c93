/* Runs a program, and prints where its threads are, as the command would.
 *   sample_threads [-p] [-r] [-t] [-u TEXT] PROGRAM...
 * By default it samples until the result holds TEXT, kills the program, and only then names it.
 *   -p  as a precaution
 *   -r  again and again, until the program ends; then it gives the program's status
 *   -t  prints the times taken
 *   -a  the program is a process id */
#include "threads/clock.h"
#include "threads/threads.h"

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
    const double start = clock_ms();
    json_t *const threads = describe_threads(sample);
    char *const text = json_dumps(threads, JSON_COMPACT);
    json_decref(threads);
    if (prints_times)
        fprintf(stderr, "naming: %.1f ms, %zu bytes\n", clock_ms() - start, strlen(text));
    return text;
}

static struct thread_sample *take(pid_t pid)
{
    const double start = clock_ms();
    struct thread_sample *const sample = sample_threads(pid, is_precaution);
    if (prints_times)
        fprintf(stderr, "sample: %.1f ms\n", clock_ms() - start);
    return sample;
}

static int sample_until(pid_t pid, const char *wanted, bool is_child)
{
    const double deadline = clock_ms() + 30000;
    bool is_found = false;
    struct thread_sample *sample = NULL;
    while (!is_found && clock_ms() < deadline) {
        free_thread_sample(sample);
        sample = take(pid);
        if (!sample)
            return 3;
        char *const text = describe(sample);
        is_found = strstr(text, wanted) != NULL;
        free(text);
        pause_us(10000);
    }
    if (is_child) {
        kill(pid, SIGKILL);
        waitpid(pid, NULL, 0);
    }
    char *const text = describe(sample);
    puts(text);
    free(text);
    free_thread_sample(sample);
    return !is_found;
}

/* Any stop that its parent hears of is printed, and undone. */
static int sample_to_the_end(pid_t pid)
{
    int status = 0;
    for (long count = 1;; count++) {
        free_thread_sample(take(pid));
        if (waitpid(pid, &status, WNOHANG | WUNTRACED) == 0)
            continue;
        if (!WIFSTOPPED(status)) {
            printf("%ld samples\n", count);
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
    bool is_child = true;
    for (int option; (option = getopt(argc, argv, "+aprtu:")) != -1;) {
        is_child &= option != 'a';
        is_precaution |= option == 'p';
        repeats |= option == 'r';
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
    return repeats ? sample_to_the_end(pid) : sample_until(pid, wanted, is_child);
}
