/* The job that `cucheck run` watches, or its part on this host. */
#ifndef JOB_JOB_H
#define JOB_JOB_H

#include "job/log.h"

struct job {
    struct processes processes;
    struct job_log log;
    int events; /* readable when something has happened, or a tick is due */
    int ticks;
    double tick_ms;       /* of the last */
    double rest_until_ms; /* no stacks are taken as a precaution before that */
    int program;
    int asked_to_end; /* by this signal, or 0 */
    bool is_account_due;
    bool has_shown_threads;
};

/* job.c. `other_events` is a descriptor that is to wake `events` too. */
bool job_prepare(struct job *job, int other_events);

/* These two follow the processes' progress and their ends. Take in what the processes have sent
 * between them, so that nothing comes after its sender's end. `status` is the program's, or NULL
 * until it has ended. */
void job_look(struct job *job);
void job_update(struct job *job, const int *status);

/* These two take the stacks of all processes, where they are of use. `has_reached_all` says that
 * the signal has already got to the processes, whose stacks may thus have changed. */
void job_note_hang(struct job *job, struct process *process);
void job_note_signal(struct job *job, int signal, bool has_reached_all);

/* Is a process still being dumped? It may outlive the program. */
bool job_is_dumping(const struct job *job);

/* Prints the summary, if one is due. */
void job_finish(struct job *job, int status);

/* members.c */
void job_add_program(struct job *job, int pid, char *const argv[]);

/* The process that sent the notice, which may be new. NULL for one that need not be followed. */
struct process *job_meet(struct job *job, const struct fault_notice *notice);

/* For a process that no launcher has given a rank. */
void job_take_rank_from_nccl(struct job *job, struct process *process);

/* Takes a report in JSON. `pid` is the one by which this command knows its process, or 0. */
void job_add_report(struct job *job, int pid, const char *text, size_t length);

/* account.c */
size_t job_count_ranks(const struct job *job);
void job_print_account(struct job *job, bool with_threads);

#endif
