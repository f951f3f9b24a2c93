/* What a `cucheck run` that a sweep has started tells it: JSON lines, each with its `event`.
 *
 *   injected, report, fault   as they happen
 *   leak                      a place, with the `kind` and the `count` of its objects
 *   place                     a place, with the `kind` and the count of its `calls`
 *   end                       the program's wait `status`, and the counts of struct injection
 *
 * Outside a sweep, these functions do nothing. */
#ifndef SWEEP_OBSERVER_H
#define SWEEP_OBSERVER_H

#include "run_injection.h"

/* Call it before the program starts, so that it sends copies of its own reports. */
void observer_prepare(const struct injection_run *run);

/* Call it once the program has started. What it writes is then all that the sweep hears. */
void observer_silence_run(const struct injection_run *run);

void observe_event(const struct injection_run *run, const char *name);
void observe_leak(const struct injection_run *run, const struct record *record,
                  const struct leak *leak);
void observe_end(const struct injection_run *run, int wait_status);

#endif
