/* What a program did about one failure. Nothing shows whether it read a status, so this goes by how
 * its run differs from the healthy one: in its end, its calls, its output and its leaks. */
#ifndef SWEEP_VERDICT_H
#define SWEEP_VERDICT_H

#include "sweep/plan.h"
#include "sweep/trial.h"

enum sweep_outcome {
    OUTCOME_REPORTED,
    OUTCOME_RECOVERED,
    OUTCOME_IGNORED,
    OUTCOME_CRASHED,
    OUTCOME_HUNG,
    OUTCOME_LEAKED,
    OUTCOME_NOT_REACHED,
    OUTCOME_COUNT
};

struct verdict {
    bool is_known;
    enum sweep_outcome outcome;
    int wait_status; /* -1 if the program did not end by itself */
    double seconds;
    char evidence[768]; /* what was observed, as a phrase; it may quote the program */
};

struct verdict judge(const struct trial *healthy, const struct trial *trial,
                     const struct target *target);

static inline bool is_bad(enum sweep_outcome outcome)
{
    return outcome == OUTCOME_IGNORED || outcome == OUTCOME_CRASHED || outcome == OUTCOME_HUNG ||
           outcome == OUTCOME_LEAKED;
}

/* "exited with 1", "died of signal 11 (Segmentation fault)" */
struct ending_text {
    char text[96];
};
struct ending_text describe_ending(int wait_status);

#endif
