#ifndef DIAGNOSE_GATHER_RECORD_H
#define DIAGNOSE_GATHER_RECORD_H

#include "diagnose/facts.h"
#include "record/source.h"

#include <cucheck/report.h>
#include <cucheck/site.h>

void use_recorder(const struct recorder *given);

/* This process's, or NULL. */
const struct record *own_record(void);

/* If both are of the same call, adds what only the record has. */
void add_recorded_details(struct failed_call *logged, const struct failed_call *recorded);

/* Does that for the log's latest failure. A driver with no log gets the record's in its place. */
void add_recorded_failure(struct driver_log *log, bool stands_for_log);

/* Tells different mistakes in a call's pointers apart. */
uint64_t hash_mistake(const struct record *record, const struct failed_call *call);

bool is_at_site(const cucheck_frame *frame, const cucheck_site *site);

/* The slow part, for a report that is no repeat. Call close_view afterwards. */
void gather_from_record(struct facts *facts, const cucheck_site *site, int pid);

/* As the recorder's note_report, if there is one. */
void note_report_in_record(void);

#endif
