/* What happened in one attempt at a job:
 *     members -> findings in their groups -> causes and consequences -> the verdict */
#ifndef SUMMARY_ANALYSIS_H
#define SUMMARY_ANALYSIS_H

#include "summary/attempts.h"

/* A rank stands still once it has queued no work for this long. */
#define STANDSTILL (2 * SECOND)

/* A process with a GPU may be found gone this long after others have felt its death. */
#define NOTICE_DELAY (2 * SECOND)

/* How far off a host's clock is taken to be, if its kernel does not say. */
#define CLOCK_ERROR (SECOND / 2)

enum ending {
    NO_END,
    EXITED_WELL,
    EXITED,
    CRASHED,
    KILLED,     /* by SIGKILL */
    TERMINATED, /* by a signal that asks for that */
    VANISHED    /* with no status */
};

enum role {
    BYSTANDER,
    CAUSE,    /* it failed, and nothing shows that another did that to it */
    DOUBTFUL, /* it reported a failure, and may have got over it */
    VICTIM,   /* it failed for want of another rank */
    STOPPED,  /* it was told to end */
    LATER     /* it failed after the job had begun to */
};

/* A rank with all its processes; or, if it has no rank, a process with its workers. */
struct member {
    struct list processes;
    const struct process *main;
    const struct process *ender;    /* the one whose status counts */
    const struct process *reporter; /* of `report` */
    const struct sighting *report;  /* what it failed with, or NULL */
    const struct sighting *handled; /* a report that it outlived, or NULL */
    int64_t time;                   /* of its failure, or else of its end */
    int64_t idle;
    int rank;
    enum ending ending;
    enum role role;
    bool was_asked;
    bool is_still;
    bool has_peer_error;
    bool is_waiting; /* for other ranks, by a finding */
    bool is_awaited;
};

enum finding_kind {
    MISMATCH,   /* the sides disagree on one operation */
    ABSENT,     /* `absent` never began the operation that `waiters` are in */
    NOT_JOINED, /* nor joined the group */
    UNMATCHED,  /* `absent` never began it, though all exited with 0 */
    BEHIND,     /* `absent` had not begun it, but made progress */
    CROSSED,    /* the two sides queued their operations in opposite orders */
    UNSEEN,     /* `waiters` are in it, and some ranks of the group left no state */
    ALL_BEGAN
};

struct side {
    struct list members;
    const struct operation *operation;
};

struct finding {
    enum finding_kind kind;
    const struct group *group;
    const struct operation *operation; /* NULL while the group is being joined */
    const struct stack *stack;
    struct list waiters;
    struct list absent;
    struct list sides; /* the smallest first */
};

struct seat {
    struct member *member;
    const struct membership *membership;
};

struct group {
    const char *id;
    int size;
    bool has_graphs;
    struct list seats; /* by their places in the group */
};

enum verdict {
    A_FAILURE, /* of the subject's */
    A_FINDING,
    A_CYCLE, /* of findings */
    SUSPECTS,
    ALL_STILL,
    CANCELLED, /* from here on, there is no trouble */
    RUNNING,
    HEALTHY
};

struct analysis {
    struct arena arena;
    const struct attempt *attempt;
    bool is_partial;
    bool has_events;
    bool has_launcher_failed;
    bool has_launcher_succeeded;
    const char *job;
    int64_t job_size;     /* 0 if there are no ranks */
    int64_t silent_count; /* of the ranks that left nothing */
    struct list members;  /* by rank */
    struct list findings; /* the most telling first */
    struct list unended;  /* members that started, have no end, and were not asked to end */
    struct list suspects; /* of those */
    enum verdict verdict;
    const struct member *subject; /* the one to look at first, or NULL */
};

/* Free it with arena_free. */
struct analysis analyse(const struct attempt *attempt, bool is_partial);

static inline bool has_trouble(const struct analysis *analysis)
{
    return analysis->verdict < CANCELLED;
}

static inline struct member *member_at(const struct list *members, size_t index)
{
    return members->items[index];
}

void find_members(struct analysis *analysis);
void judge_member(struct member *member);
void examine_groups(struct analysis *analysis);
void mark_consequences(struct analysis *analysis);
void reach_verdict(struct analysis *analysis);

/* The verdict on a job in which nothing failed, and no rank is known to wait for another. */
void judge_quiet_job(struct analysis *analysis);

int members_by_rank(const void *one, const void *other);
bool has_hung(const struct member *member);

/* NULL if its stack was not taken. */
const struct thread_set *main_thread_of(const struct member *member);

/* Whether its main thread is in MPI, gloo or the like. */
bool is_in_communication(const struct member *member);

/* Whether all that is known of its failure is how it ended. */
bool has_only_died(const struct member *member);

/* The last failed call of a member that went on to nothing else, or NULL. */
const struct failed_call *last_failed_call(const struct member *member);

/* How far apart the clocks of their hosts may be. */
int64_t clock_margin(const struct member *a, const struct member *b);

/* A list of lists: the members by the place of their main threads, the fewest first. */
struct list sort_by_place(struct arena *arena, const struct list *members);

#endif
