/* The account of the processes that this command watches. */
#include "job/job.h"

#include "summary/summary.h"
#include "util/text.h"

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

size_t job_count_ranks(const struct job *job)
{
    size_t count = 0;
    EACH_PROCESS (each, &job->processes) {
        const struct process *same = each->next;
        while (same && !(is_rank(same) && same->place.rank == each->place.rank))
            same = same->next;
        count += is_rank(each) && !same;
    }
    return count;
}

static bool has_ranks_elsewhere(const struct job *job)
{
    const size_t count = job_count_ranks(job);
    EACH_PROCESS (each, &job->processes)
        if (is_rank(each) && (size_t)each->place.ranks != count)
            return true;
    return false;
}

static bool is_set_to(const char *variable, const char *word)
{
    char value[16];
    return getenv(variable) && copy_trimmed(value, sizeof value, getenv(variable)) &&
           strcasecmp(value, word) == 0;
}

/* No signal could end a wait for a full pipe, since this command takes them all in. */
static void write_in_time(const char *text, size_t length)
{
    const int patience_ms = 2000;
    while (length && poll(&(struct pollfd){STDERR_FILENO, POLLOUT, 0}, 1, patience_ms) > 0) {
        const ssize_t written = write(STDERR_FILENO, text, length < PIPE_BUF ? length : PIPE_BUF);
        if (written <= 0)
            return;
        text += written;
        length -= (size_t)written;
    }
}

void job_print_account(struct job *job, bool with_threads)
{
    const struct account_style style = {.as_json = is_set_to("CUCHECK_FORMAT", "json"),
                                        .is_partial = has_ranks_elsewhere(job),
                                        .with_threads = with_threads,
                                        .log_folder = job->log.folder};
    struct account *const account = account_new();
    EACH_PROCESS (each, &job->processes)
        for (size_t i = 0; i < json_array_size(each->lines); i++)
            if (is_rank(each) || each->record || each->samples)
                account_add(account, json_array_get(each->lines, i));
    char *text = NULL;
    size_t length = 0;
    FILE *const out = account_has_trouble(account) && !is_set_to("CUCHECK_LOG", "none")
                          ? open_memstream(&text, &length)
                          : NULL;
    if (out) {
        account_print(account, &style, out);
        fclose(out);
        write_in_time(text, length);
        job->has_shown_threads |= with_threads;
    }
    free(text);
    account_free(account);
}
