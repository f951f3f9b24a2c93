/* For the rules of a fault, under the guard. */
#ifndef DIAGNOSE_RULES_GUARD_H
#define DIAGNOSE_RULES_GUARD_H

#include "diagnose/match/arguments.h"
#include "diagnose/rules/rules.h"

/* How far from a buffer an address may be to count as beside it, with nothing else to go by. */
enum { NEXT_TO_BUFFER = 4096 };

/* If the page that faulted is a guarded buffer's or beside one, says so and stores that buffer.
 * `arguments` may be NULL. */
bool explain_guarded_page(const struct facts *facts, const struct arguments *arguments,
                          struct object *buffer, cucheck_report *report);
void advise_on_guarded_page(const struct facts *facts, const struct arguments *arguments,
                            const struct object *buffer, cucheck_report *report);

/* Only a known launch tells which of the buffers that took turns at a place was the one. */
void note_guarded_life(cucheck_report *report, const struct record *record,
                       const struct object *buffer, const struct arguments *arguments);

/* For a misaligned access. `touched` is its address, or NULL; `base` may be of no argument. */
bool blame_exact_guard(const struct facts *facts, const struct location *touched,
                       const struct arguments *arguments, const struct pointer *base,
                       cucheck_report *report);

/* A read of a buffer's slack gives no fault, but an index from there may. Returns true if the fault
 * lies where the guard's pattern leads. `base` may be of no argument. */
bool suspect_read_of_slack(const struct arguments *arguments, const struct pointer *base,
                           struct extent fault, cucheck_report *report);

#endif
