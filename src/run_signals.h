/* Standing between the program and whoever started it, so that neither notices. */
#ifndef RUN_SIGNALS_H
#define RUN_SIGNALS_H

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

struct relay {
    int signals; /* readable when one has come */
    pid_t child;
    int asked_to_stop; /* by this signal, or 0 */
    bool child_is_stopped;
    bool has_ended;
    int asked_to_end;    /* by SIGINT or SIGTERM, or 0 */
    bool is_interrupted; /* since the child ended */
    int status;          /* as waitpid gives it, once the child has ended */
};

/* Starts the program with this process's signal state, timers and descriptors. */
bool relay_start(struct relay *relay, char **argv);

void relay_signals(struct relay *relay);

/* Sees if the program has ended, and follows it when job control stops it. */
void relay_update(struct relay *relay);

/* Dies of the signal that killed the program. */
int end_by_signal(int signal);

#endif
