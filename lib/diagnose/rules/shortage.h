/* What memory.c needs of shortage.c. */
#ifndef DIAGNOSE_RULES_SHORTAGE_H
#define DIAGNOSE_RULES_SHORTAGE_H

#include "diagnose/rules/rules.h"

/* For a call of the driver that found no memory in a process that has arrays. Returns true if it
 * has advised. */
bool name_holders_of_arrays(const struct facts *facts, cucheck_report *report);

#endif
