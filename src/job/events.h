/* The events of docs/job-logs.md, as JSON. */
#ifndef JOB_EVENTS_H
#define JOB_EVENTS_H

#include "job/processes.h"

const char *host_name(void);

json_t *dismissal_event(const struct process *process);
json_t *start_event(const struct process *process);

/* An array: its workers' states, and then its own. `signal` may be 0. */
json_t *state_events(const struct process *process, const char *reason, int signal);

json_t *end_event(const struct process *process);

#endif
