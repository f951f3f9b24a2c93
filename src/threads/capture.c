/* A stop can cut a system call short. So a blocked thread is read where it waits, and a running one
 * is stopped only once it has been seen to run for a while without waiting or moving data. */
#include "threads/capture.h"

#include "threads/reader.h"
#include "threads/refusal.h"
#include "threads/stop.h"
#include "util/clock.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    STEADY_RUN_MS = 20,
    STEADY_WHILE_STARVED_MS = 120, /* for a thread that gets little of a CPU */
    LEAST_RUN_MS = 2,
    WATCH_MS = 300,
    FEW_BYTES = 4096,
};

struct activity {
    double time_ms;
    uint64_t run_ns;
    uint64_t sleeps;
    uint64_t bytes;
    struct task_ticks ticks;
};

struct subject {
    struct capture *capture;
    struct sampled_thread *thread;
    struct task task;
    struct task_status status;
    struct task_wait wait;
    struct activity steady_since;
    uint64_t ticks_in_program; /* at the last look */
    bool has_moved_data;
    bool is_done;
};

struct capture {
    struct thread_sample *sample;
    bool is_precaution;
    struct reader reader;
};

static void look(const struct registers *registers, void *data)
{
    const struct subject *const subject = data;
    struct reader *const reader = &subject->capture->reader;
    take_snapshot(reader->target, registers, &reader->snapshot);
    read_script_stack(&reader->interpreter, subject->status.inner_id, &reader->script);
}

static bool is_as_it_was(void *data)
{
    const struct subject *const subject = data;
    const uint64_t sleeps = status_of_task(subject->task).sleeps;
    const struct task_wait wait = wait_of_task(subject->task);
    return sleeps == subject->status.sleeps && wait.kind == subject->wait.kind &&
           wait.stack_pointer == subject->wait.stack_pointer &&
           wait.instruction == subject->wait.instruction;
}

static void save_without_native_frames(struct subject *subject)
{
    struct reader *const reader = &subject->capture->reader;
    reader->native.depth = 0;
    reader->native.is_whole = false;
    forget_pages(reader->target);
    read_script_stack(&reader->interpreter, subject->status.inner_id, &reader->script);
    save_stack(reader, subject->thread);
}

/* Returns as stop_and_look does. */
static int read_stopped(struct subject *subject)
{
    struct reader *const reader = &subject->capture->reader;
    const int error =
        stop_and_look(&(struct stop){subject->task.thread, is_as_it_was, look, subject});
    if (error == ETIMEDOUT)
        note_problem(subject->capture->sample, "thread %d did not stop", subject->task.thread);
    else if (error && error != EAGAIN && error != ESRCH)
        note_refusal(subject->capture->sample, subject->task, error);
    if (error)
        return error;
    forget_pages(reader->target);
    walk_stack(reader->walker, &reader->snapshot, &reader->native);
    save_stack(reader, subject->thread);
    return 0;
}

/* False if it went on meanwhile. */
static bool read_blocked(struct subject *subject)
{
    struct reader *const reader = &subject->capture->reader;
    struct registers registers = {0};
    set_register(&registers, STACK_POINTER, subject->wait.stack_pointer);
    set_register(&registers, INSTRUCTION, subject->wait.instruction);
    look(&registers, subject);
    if (!is_as_it_was(subject))
        return false;
    walk_stack(reader->walker, &reader->snapshot, &reader->native);
    save_stack(reader, subject->thread);
    if (reader->native.lacks_registers && subject->status.state == 'S' &&
        resumes_unchanged(subject->wait.call))
        read_stopped(subject);
    return true;
}

static bool runs_steadily(struct subject *subject)
{
    const struct activity now = {monotonic_ms(), task_run_ns(subject->task), subject->status.sleeps,
                                 task_bytes_moved(subject->task), ticks_of_task(subject->task)};
    struct activity *const since = &subject->steady_since;
    const bool is_first = since->time_ms == 0;
    const bool moves_data = !is_first && now.bytes - since->bytes >= FEW_BYTES;
    subject->has_moved_data |= moves_data;
    if (is_first || moves_data || now.sleeps != since->sleeps)
        *since = now;
    /* One long call, such as a large read, moves no data until it ends. */
    const bool may_be_in_call = now.ticks.in_kernel != since->ticks.in_kernel &&
                                now.ticks.in_program == subject->ticks_in_program;
    subject->ticks_in_program = now.ticks.in_program;
    if (may_be_in_call)
        return false;
    const double run_ms = (double)(now.run_ns - since->run_ns) / 1e6;
    return run_ms >= STEADY_RUN_MS ||
           (run_ms >= LEAST_RUN_MS && now.time_ms - since->time_ms >= STEADY_WHILE_STARVED_MS);
}

static bool may_stop(struct subject *subject, bool is_last_try)
{
    if (subject->wait.kind == WAIT_NONE && runs_steadily(subject))
        return true;
    const bool can_stop = subject->status.state == 'R' || subject->status.state == 'S';
    return is_last_try && can_stop && !subject->capture->is_precaution && !subject->has_moved_data;
}

/* False if it is to be tried again. */
static bool try_to_read(struct subject *subject, bool is_last_try)
{
    subject->status = status_of_task(subject->task);
    subject->wait = wait_of_task(subject->task);
    subject->thread->state = subject->status.state;
    if (subject->status.is_ending) {
        subject->thread->state = 'X';
        return true;
    }
    const bool is_blocked = subject->wait.kind == WAIT_BLOCKED && subject->status.state != 'R';
    if (is_blocked && read_blocked(subject))
        return true;
    /* Some sandboxes never say where a thread waits. */
    is_last_try |= subject->wait.kind == WAIT_UNKNOWN;
    const int error =
        !is_blocked && may_stop(subject, is_last_try) ? read_stopped(subject) : EAGAIN;
    if (error == EAGAIN && !is_last_try)
        return false;
    if (error == EAGAIN)
        note_problem(subject->capture->sample,
                     "thread %d was not stopped, since that could have cut a system call short",
                     subject->task.thread);
    if (error)
        save_without_native_frames(subject);
    return true;
}

static void read_all(struct subject *subjects, size_t count, double deadline_ms)
{
    const double end_of_watch_ms = monotonic_ms() + WATCH_MS;
    for (size_t left = count; left;) {
        const bool is_last_try = monotonic_ms() > end_of_watch_ms;
        for (struct subject *subject = subjects; subject < subjects + count; subject++) {
            if (subject->is_done)
                continue;
            if (monotonic_ms() > deadline_ms) {
                note_problem(subject->capture->sample, "there was no time for all of its threads");
                return;
            }
            subject->is_done = try_to_read(subject, is_last_try);
            left -= subject->is_done;
        }
        if (left)
            usleep(1000);
    }
}

static void note_kernel_waits(struct sample_index *index)
{
    const struct thread_sample *const sample = index->sample;
    for (size_t i = 0; i < sample->thread_count; i++) {
        struct sampled_thread *const thread = &sample->threads[i];
        char name[TASK_NAME_SIZE];
        if (thread->depth)
            continue;
        name_kernel_wait((struct task){sample->pid, thread->id}, name);
        thread->kernel_wait = keep_text(index, name);
    }
}

void capture_stacks(struct thread_sample *sample, bool is_precaution, double deadline_ms)
{
    struct capture *const capture = calloc(1, sizeof *capture);
    struct subject *const subjects = calloc(sample->thread_count, sizeof *subjects);
    if (!capture || !subjects) {
        note_problem(sample, "there was no memory to take its stacks");
        free(subjects);
        free(capture);
        return;
    }
    capture->sample = sample;
    capture->is_precaution = is_precaution;
    for (size_t i = 0; i < sample->thread_count; i++)
        subjects[i] = (struct subject){.capture = capture,
                                       .thread = &sample->threads[i],
                                       .task = {sample->pid, sample->threads[i].id}};
    struct reader *const reader = &capture->reader;
    reader->index.sample = sample;
    reader->target = open_target(sample->threads[0].id);
    reader->walker = reader->target ? create_walker(reader->target) : NULL;
    if (reader->walker) {
        find_interpreter(reader->target, &reader->interpreter);
        read_all(subjects, sample->thread_count, deadline_ms);
    } else {
        note_refusal(sample, subjects[0].task, errno);
    }
    note_kernel_waits(&reader->index);
    destroy_walker(reader->walker);
    close_target(reader->target);
    free(subjects);
    free(capture);
}
