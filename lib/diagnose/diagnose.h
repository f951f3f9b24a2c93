/* Diagnosis has two steps: gather.c collects facts, and pure rules turn them into causes and hints.
 */
#ifndef DIAGNOSE_DIAGNOSE_H
#define DIAGNOSE_DIAGNOSE_H

#include "report/record.h"

/* Both clear the caller's last error if it is the one in the report. */
void diagnose(cucheck_report *report, const cucheck_site *site, unsigned flags);
void skip_diagnosis(const cucheck_report *report, const cucheck_site *site);

/* Did this call fail only because the process is ending? */
bool is_shutdown(cucheck_library library, int code);

/* Reports each driver call that fails from now on. */
void start_tracing(void);

#endif
