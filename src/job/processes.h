/* The processes that `cucheck run` follows: its program, each rank, and any other that uses CUDA.
 */
#ifndef JOB_PROCESSES_H
#define JOB_PROCESSES_H

#include "job/proc_files.h"
#include "protocol/notice.h"
#include "protocol/record.h"
#include "threads/threads.h"

#include <jansson.h>
#include <string.h>

/* The threads of a process, or of one of its workers. */
struct sampled_process {
    struct sampled_process *next;
    int pid;
    char command[COMMAND_SIZE];
    struct thread_sample *threads;
    json_t *described; /* once that has been needed */
};

struct process {
    struct process *next;
    const struct record *record; /* mapped; or NULL */
    long long started_us;
    long long gone_us; /* when it was found gone, or 0 */
    double asked_ms;
    int asked_to_end; /* by this signal, at that time; 0 again once it has outlived that */
    int pid;
    int descriptor; /* from open_process */
    int wait_status;
    struct place_in_job place;
    char command[COMMAND_SIZE];
    bool is_launcher; /* of ranks, whatever rank its own variables give it */
    bool has_ended;   /* and that has been logged */
    bool was_helper;  /* of a rank that went on; it ended well, and used no NCCL */

    /* For run_faults.c */
    bool has_faulted;
    bool has_hung;
    bool has_kept_findings_reported;
    bool has_last_failure_note;
    int link;                   /* open while its dump is under way; else -1 */
    struct fault_notice *begun; /* what it said then, or NULL */

    /* For stalls.c */
    uint64_t progress;
    double idle_ms;
    double sample_due_ms;            /* of idleness */
    double log_due_ms;               /* of idleness */
    double sampled_ms;               /* when that was last tried */
    struct sampled_process *samples; /* from this stall, its own first; or NULL */
    bool is_shown;                   /* in this stall */

    /* For log.c */
    bool has_stalled_file;
    json_t *lines;
    size_t report_count;
    off_t log_start; /* where its lines begin in a file that an earlier run may have made */
};

struct processes {
    struct process *first;
};

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares that name
#define EACH_PROCESS(each, all) for (struct process *each = (all)->first; each; each = each->next)

/* Only among those that have not ended. */
struct process *find_process(const struct processes *all, int pid);

/* NULL, after a complaint, if there is no memory. */
struct process *add_process(struct processes *all, int pid);
void remove_process(struct processes *all, struct process *process);

void map_record(struct process *process, int file);
void drop_record(struct process *process);
void free_samples(struct sampled_process *samples);

static inline bool is_rank(const struct process *process)
{
    return process->place.rank >= 0 && process->place.ranks != 1 && !process->is_launcher;
}

static inline bool is_same_place(const struct place_in_job *a, const struct place_in_job *b)
{
    return a->rank == b->rank && a->ranks == b->ranks && strcmp(a->job, b->job) == 0;
}

#endif
