/* Reporting what is left in the ledger, after the program's exit handlers and destructors. */
#ifndef AGENT_LEAKS_REPORTING_H
#define AGENT_LEAKS_REPORTING_H

#include <stdbool.h>

/* Call it once CUDA has started. Later calls do nothing. */
void report_leaks_at_exit(void);

/* True from before CUDA's own exit handlers run. */
bool is_exiting(void);

#endif
