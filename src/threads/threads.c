/* A process that is stuck in the kernel can hold locks that reading its memory waits for. So the
 * reading is done on a thread that can be left behind. */
#include "threads/capture.h"
#include "util/clock.h"

#include <dirent.h>
#include <pthread.h>
#include <stdlib.h>

enum { WORK_MS = 1500, PATIENCE_S = 2 };

struct job {
    pthread_t worker;
    struct thread_sample *sample;
    bool is_precaution;
    struct job *next;
};

static struct job *left_behind;

static bool add_thread(struct thread_sample *sample, pid_t id)
{
    const struct task_status status = status_of_task((struct task){sample->pid, id});
    if (status.is_ending)
        return true;
    const size_t count = sample->thread_count;
    if ((count & (count - 1)) == 0) {
        void *const larger =
            reallocarray(sample->threads, count ? 2 * count : 1, sizeof *sample->threads);
        if (!larger)
            return false;
        sample->threads = larger;
    }
    struct sampled_thread *const thread = &sample->threads[sample->thread_count++];
    *thread = (struct sampled_thread){.id = id, .state = status.state};
    FORMAT(thread->name, "%s", status.name);
    return true;
}

/* With no stacks yet. NULL if no thread is alive. */
static struct thread_sample *list_threads(pid_t pid)
{
    char path[64];
    DIR *const folder = opendir(FORMAT(path, "/proc/%d/task", pid));
    if (!folder)
        return NULL;
    struct thread_sample *const sample = calloc(1, sizeof *sample);
    bool has_memory = sample != NULL;
    if (sample) {
        sample->pid = pid;
        sample->time_us = wall_clock_us();
    }
    for (const struct dirent *entry; has_memory && (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            has_memory = add_thread(sample, (pid_t)strtol(entry->d_name, NULL, 10));
    closedir(folder);
    if (has_memory && sample->thread_count)
        return sample;
    free_thread_sample(sample);
    return NULL;
}

static void *run_job(void *data)
{
    const struct job *const job = data;
    capture_stacks(job->sample, job->is_precaution, monotonic_ms() + WORK_MS);
    return NULL;
}

/* Also frees the jobs that have ended since. */
static bool has_job_left_behind(pid_t pid)
{
    bool has_job = false;
    for (struct job **link = &left_behind; *link;) {
        struct job *const job = *link;
        if (pthread_tryjoin_np(job->worker, NULL) != 0) {
            has_job |= job->sample->pid == pid;
            link = &job->next;
            continue;
        }
        *link = job->next;
        free_thread_sample(job->sample);
        free(job);
    }
    return has_job;
}

/* False if the sample was left behind with its job. */
static bool capture_in_time(struct thread_sample *sample, bool is_precaution)
{
    struct job *const job = malloc(sizeof *job);
    if (job)
        *job = (struct job){.sample = sample, .is_precaution = is_precaution, .next = left_behind};
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += PATIENCE_S;
    if (!job || pthread_create(&job->worker, NULL, run_job, job) != 0) {
        note_problem(sample, "no thread could be started to take its stacks");
    } else if (pthread_timedjoin_np(job->worker, NULL, &deadline) != 0) {
        left_behind = job;
        return false;
    }
    free(job);
    return true;
}

/* A process that ended meanwhile would leave a sample that says less than the one before. */
static bool has_gone(pid_t pid)
{
    if (!status_of_task((struct task){pid, pid}).is_ending)
        return false;
    struct thread_sample *const rest = list_threads(pid);
    const bool is_empty = !rest;
    free_thread_sample(rest);
    return is_empty;
}

struct thread_sample *sample_threads(pid_t pid, bool is_precaution)
{
    if (!has_job_left_behind(pid)) {
        struct thread_sample *const sample = list_threads(pid);
        if (!sample)
            return NULL;
        if (capture_in_time(sample, is_precaution)) {
            if (!has_gone(pid))
                return sample;
            free_thread_sample(sample);
            return NULL;
        }
    }
    struct thread_sample *const bare = list_threads(pid);
    if (bare)
        note_problem(bare, "its memory could not be read within %d s", PATIENCE_S);
    return bare;
}
