#ifndef DIAGNOSE_RULES_COLLECTIVE_H
#define DIAGNOSE_RULES_COLLECTIVE_H

#include "diagnose/rules/rules.h"

/* For a hang. False, with nothing added, unless NCCL's own work is among what is stuck. */
bool note_collectives(const struct facts *facts, cucheck_report *report);

#endif
