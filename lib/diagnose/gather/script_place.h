/* The line of a Python script that a kernel's fault belongs to. */
#ifndef DIAGNOSE_GATHER_SCRIPT_PLACE_H
#define DIAGNOSE_GATHER_SCRIPT_PLACE_H

#include "diagnose/facts.h"
#include "report/record.h"

/* After the rules, which note the launch. Adds a note on the lines that torch.compile made the
 * kernel from. The report moves to the script's line, unless the kernel's own is the user's. */
void place_in_script(const struct facts *facts, cucheck_report *report);

#endif
