/* From a failure to its causes and hints: facts are gathered, and pure rules explain them. */
#ifndef DIAGNOSE_DIAGNOSE_H
#define DIAGNOSE_DIAGNOSE_H

#include "cuda/driver.h"
#include "diagnose/gather/reason.h"
#include "dump/exceptions.h"
#include "report/record.h"

struct dump {
    struct core_file core;
    struct fault fault;
    struct fault_snapshot *snapshot;     /* room for it, or NULL */
    struct hang_snapshot *hang_snapshot; /* in place of the fault; or NULL */
    const struct record *record;         /* of its process, or NULL */
    int pid;
    int rank;
    const struct fault_notice *notice; /* NULL for a file that a user names */
};

/* What the source of a failure saw for itself. All zero for a check. */
struct observation {
    enum source source;
    const struct failed_call *call;
    const struct stack *stack; /* of that call, if it is not the reporting one */
    struct dump *dump;
};

/* The facts, and what they point at. */
struct diagnosis {
    struct facts facts;
    const struct observation *seen;
    const cucheck_site *site;
    const struct driver *driver;
    bool has_asked_driver; /* for the next two */
    CUresult driver_state; /* what cuCtxGetCurrent returns */
    CUcontext context;
    struct driver_log log;
    struct reason_room reason;
    struct machine machine;
    struct cuda_libraries libraries;
};

/* Gathers only what tells a failure from a repeat, and returns a fingerprint of that. Clears the
 * caller's last error if it is the one in the report. */
uint64_t diagnosis_begin(struct diagnosis *diagnosis, const struct observation *seen,
                         const cucheck_site *site, unsigned flags, const cucheck_report *report);

/* Gathers the rest, and applies the rules. */
void diagnosis_finish(struct diagnosis *diagnosis, cucheck_report *report);

/* Follows diagnosis_begin, with or without diagnosis_finish. */
void diagnosis_end(struct diagnosis *diagnosis);

/* For diagnosis_finish: puts what the dump holds into the report and the facts. */
void gather_from_dump(struct dump *dump, cucheck_report *report, struct dump_facts *facts);
void gather_from_crash(const struct dump *dump, cucheck_report *report, struct facts *facts);
void gather_from_shortage(const struct dump *dump, cucheck_report *report);
void gather_from_error_path(const struct dump *dump, cucheck_report *report, struct facts *facts);
void gather_from_past_failure(const struct dump *dump, cucheck_report *report);
void gather_from_no_start(struct diagnosis *diagnosis, cucheck_report *report);
void gather_from_watcher(const struct dump *dump, cucheck_report *report, struct facts *facts);

/* After the rules, for a source with no line of its own: takes that of the first note with one. */
void place_at_first_note(cucheck_report *report);

/* `site` is one of the report's own frames. */
void place_at(cucheck_report *report, const cucheck_frame *site);

/* Did this call fail only because the process is ending? */
bool is_shutdown(cucheck_library library, int code);

#endif
