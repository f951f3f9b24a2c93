/* Standing between the program and whoever started it, so that neither notices. The program stays
 * in this process's group, and gets a signal from here only if it did not get it from the sender.
 */
#ifndef RUN_SIGNALS_H
#define RUN_SIGNALS_H

#include "run_arrivals.h"
#include "run_witness.h"

struct relay {
    int signals; /* a signalfd */
    pid_t child;
    struct witness witnesses[RELAY]; /* by enum receiver */
    struct arrivals arrivals;
    struct stops *stops;
    double listened_ms;
    int stop_to_follow; /* the signal that stopped the child, or 0 */
    bool has_ended;
    int asked_to_end;    /* by SIGINT or SIGTERM, or 0 */
    bool is_interrupted; /* since the child ended */
    int status;          /* as waitpid gives it, once the child has ended */
};

/* Starts the program. `argv` is the end of this command's own. */
bool relay_start(struct relay *relay, char **argv);

/* Takes in signals, once one comes or is due, or `descriptor` is readable. False if none of that
 * happened within the time, which is -1 for no limit. */
bool relay_wait(struct relay *relay, int descriptor, int timeout_ms);

/* Has the signal that has just come got to others too, and so perhaps to the program? */
bool relay_was_not_alone(struct relay *relay, int signal);

/* For work that wants to see the program as it was before the signal. If that is slow, the signal
 * goes ahead, since its sender may soon kill the program. The work must not use the relay. */
void relay_run_before_signal(struct relay *relay, void *(*work)(void *), void *data);

/* Passes on the signals that are due, sees if the program has ended, and stops when it stops. */
void relay_update(struct relay *relay);

void relay_finish(struct relay *relay);

/* Dies of the signal that killed the program. */
int end_by_signal(int signal);

#endif
