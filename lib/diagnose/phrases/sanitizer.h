/* The hint that offers compute-sanitizer, for what a report could not tell of one kernel. */
#ifndef DIAGNOSE_PHRASES_SANITIZER_H
#define DIAGNOSE_PHRASES_SANITIZER_H

#include "record/reading.h"
#include "report/record.h"

/* `purpose` is such as "for the line". Adds nothing if the kernel's symbol is unknown. */
void suggest_sanitizer(cucheck_report *report, const struct record *record, const char *purpose,
                       const char *symbol);

#endif
