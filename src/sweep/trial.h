/* One run of the program under `cucheck run`, in a process group of its own, and what it showed. */
#ifndef SWEEP_TRIAL_H
#define SWEEP_TRIAL_H

#include "sweep/output.h"
#include "sweep/places.h"

#include <limits.h>
#include <poll.h>

enum { OUT, ERR, STREAM_COUNT };

struct trial {
    int pid; /* 0 unless it is under way */
    int pipes[STREAM_COUNT];
    char path[PATH_MAX]; /* of the observer's file */
    double began_ms;
    double limit_s; /* 0 for none */

    struct output output[STREAM_COUNT];
    struct places calls;
    struct places leaks;
    double seconds;
    bool has_timed_out;
    bool has_end; /* the observer saw the program end */
    int wait_status;
    bool was_injected;
    bool has_fault; /* a real one */
    bool has_called_exit;
    long long reports;     /* of the program's own checks */
    long long later_calls; /* these three are those of struct injection */
    long long refused_calls;
    long long failed_work;
};

/* `request` is NULL for the healthy run. False after a complaint. */
bool trial_start(struct trial *trial, char *const program[], const char *request, double limit_s);

/* Fills in two entries for poll. */
void trial_list_inputs(const struct trial *trial, struct pollfd inputs[STREAM_COUNT]);

/* Takes in its output. Returns true once it has ended, or was ended at its limit. */
bool trial_update(struct trial *trial);

/* Ends it if it is under way, and leaves zeros. */
void trial_clear(struct trial *trial);

#endif
