/* The command's side of --strict. */
#ifndef RUN_STRICT_H
#define RUN_STRICT_H

#include "protocol/notice.h"

struct strict_run {
    unsigned checks;                   /* 0 outside a strict run */
    size_t callers;                    /* the processes that have called CUDA */
    size_t unstarted;                  /* those in which it did not start */
    struct fault_notice first_failure; /* of the first of those */
    bool has_judged_start;
};

/* `list` is the option's argument, or NULL. These two return false after a complaint. */
bool strict_set_option(const char *list);
bool strict_prepare_run(struct strict_run *run);

void strict_note_no_start(struct strict_run *run, const struct fault_notice *notice);

/* At the end, and once: the notice to report if CUDA started in no process; else NULL. */
const struct fault_notice *strict_find_no_start(struct strict_run *run);

/* After a clean run that has used CUDA. */
void strict_offer_other_runs(const struct strict_run *run);

#endif
