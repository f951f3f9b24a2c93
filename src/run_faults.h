/* The faults of a program's processes. Each tells of its own over a socket, and leaves its GPU core
 * dump in a private folder. */
#ifndef RUN_FAULTS_H
#define RUN_FAULTS_H

#include "job/job.h"
#include "run_expect.h"
#include "run_injection.h"
#include "run_strict.h"

struct faults {
    struct job *job;
    struct injection_run injection;
    struct strict_run strict;
    struct expectations expected;
    bool keep;
    bool wants_no_dump;
    char folder[PATH_MAX]; /* "" if there are no dumps */
    int events;            /* readable when something has happened */
    int listener;
    bool has_fault;
    bool has_expected_fault; /* or hang */
    bool has_hang;
    bool has_no_start;
    bool was_copy_expected;     /* the latest that a process has sent of a report */
    bool has_programs_shortage; /* that has been reported */
    bool has_finding;           /* of the guard, --leaks or --strict, and not expected */
};

/* Makes the folder and the socket, and points the program's processes at them. */
bool faults_prepare(struct faults *faults);

/* Reports what is ready to be. `status` is the program's, or NULL until it has ended. */
void faults_update(struct faults *faults, const int *status);

/* Reports each process that is in a long wait for the GPU, as `signal` comes. */
void faults_tell_of_waits(struct faults *faults, int signal);

/* Once the program has ended: in a strict run, reports that CUDA could not start, if so. */
void faults_judge_start(struct faults *faults);

/* Removes the folder unless it holds dumps to keep. */
void faults_finish(const struct faults *faults);

#endif
