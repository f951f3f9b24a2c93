/* What the logs say of each process. Whatever many processes have in common is in the pool, so
 * those pointers can be compared. A text or a stack that is not known is NULL. */
#ifndef SUMMARY_PROCESS_H
#define SUMMARY_PROCESS_H

#include "summary/fields.h"
#include "summary/stacks.h"

enum report_role {
    REPORT_ERROR,      /* of a call, which the program may have handled */
    REPORT_TRACE,      /* the same, where no check was made */
    REPORT_PEER_ERROR, /* NCCL's, for another rank's death or the network */
    REPORT_HANG,
    REPORT_SURFACED, /* a call's, after a fault on the GPU */
    REPORT_FAULT,    /* a fault on the GPU, with no kernel's name; perhaps a preview */
    REPORT_KERNEL,
    REPORT_HOST_FAULT /* a segfault, or a finding of the guard */
};

/* Reports that are alike but for addresses, sizes, times and processes. */
struct report_kind {
    enum report_role role;
    const char *title;
    const char *file; /* the user's line */
    int line;
    uint64_t site; /* what its repeats have in common with it */
    bool is_about_nccl;
    bool names_kernel;
    bool is_interruption; /* a hang's report that a signal brought about, in a wait of any length */
    struct list samples;  /* of struct sample; a few, by time */
};

struct sample {
    const struct process *process;
    int64_t time;
    char *json; /* from malloc */
};

struct sighting {
    const struct report_kind *kind; /* NULL if there was none */
    int64_t time;
};

enum progress { QUEUED, CALLING, UNFINISHED, FINISHED };

struct operation {
    const char *kind;
    const char *type;
    const char *reduction;
    const struct stack *stack;
    int64_t number;
    int64_t count;
    int64_t bytes;
    int root;
    int peer_distance; /* counted upward from the rank's own place, so that a ring's are equal */
    enum progress progress;
    bool is_send;
    bool is_receive;
};

struct peer_counts {
    int64_t distance;
    int64_t sends;
    int64_t receives;
};

enum phase { OPEN, JOINING, DESTROYED, ABORTED };

struct group_state {
    int size;
    enum phase phase;
    bool has_graphs;
    bool has_more_peers;
    int64_t begun;
    const struct stack *stack;
    const struct operation *operations;
    size_t operation_count;
    const struct peer_counts *peers; /* by distance */
    size_t peer_count;
};

struct membership {
    const char *id;
    const struct group_state *state;
    int place;
    int64_t order; /* of its first unfinished operation, among those of all the process's groups */
};

struct thread_set {
    const struct stack *stack;
    const char *name;
    size_t count;
    bool is_main;
    bool is_running;
};

struct threads {
    const char *where;
    const char *problem;
    const struct thread_set *sets;
    size_t set_count;
    int idle;
};

struct failed_call {
    const char *function;
    const char *name;
    const struct stack *stack;
};

enum reason { NO_STATE, STALLED, AT_HANG, AT_SIGNAL, AT_END };

struct state {
    enum reason reason;
    int64_t time;
    int64_t idle;
    int64_t waited; /* for the GPU */
    const char *waiting_in;
    const struct failed_call *failed_call;
    int64_t failed_time;
    int64_t failed_bytes;
    const char *nccl_error; /* the first, of any group */
    int64_t nccl_error_time;
    struct membership *groups; /* from malloc */
    size_t group_count;
};

struct process {
    const char *host;
    const char *job;
    const char *command;
    const char *device_name;
    const char *device_bus;
    int pid;
    int rank;
    int job_size;
    int worker_of;
    int device;
    int exit_status;
    int signal;
    int asked_to_end; /* the signal */
    bool has_events;
    bool has_ended;
    bool is_dismissed; /* the program that started it went on to exit with 0 */
    bool uses_cuda;
    bool is_error_repeated;
    int64_t clock_error;
    int64_t started;
    int64_t last_seen;
    int64_t ended;
    int64_t asked; /* when the signal came */

    struct sighting fault;
    struct sighting hang;
    struct sighting peer_error;
    struct sighting error;      /* the first of its last few, if they came together */
    struct sighting last_error; /* the last of those */
    struct state state;
    const struct threads *threads;
    int64_t threads_time;
};

struct account {
    struct pool pool;
    struct list processes;
    struct table processes_by_key;
    struct list report_kinds;
    struct table report_kinds_by_key;
};

/* Whether it is the name of a status that NCCL gives when another rank or the network fails. */
bool is_peer_error(const char *name);

void add_report(struct account *account, struct process *process, const json_t *report);
void add_state(struct account *account, struct process *process, const json_t *event);
void drop_state(struct process *process);

/* The process's own report of that kind; or, if that was not kept, the nearest in time. */
const struct sample *sample_of(const struct process *process, const struct sighting *sighting);

#endif
