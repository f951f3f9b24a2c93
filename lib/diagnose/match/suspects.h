/* With no dump, the suspects are the launches that are not known to have finished. They are ranked
 * by how well they fit the status and the page that faulted. */
#ifndef DIAGNOSE_MATCH_SUSPECTS_H
#define DIAGNOSE_MATCH_SUSPECTS_H

#include "diagnose/facts.h"
#include "diagnose/match/arguments.h"

enum { MOST_SUSPECTS = 4 };

/* What one of a launch's pointers has to do with the fault; more for stronger evidence. */
enum evidence {
    NO_EVIDENCE,
    HAS_NULL,
    HAS_STRANGE_POINTER,
    LOOKS_LIKE_BAD_POINTER,
    HAS_BAD_POINTER,
    HAS_MISALIGNED_POINTER,
    POINTS_NEAR_PAGE,
    POINTS_AT_PAGE
};

struct suspect {
    struct run run;
    enum evidence evidence;
    struct pointer pointer; /* that the evidence is about */
    uint64_t distance;      /* from there to the page */
    enum kernel_kind {
        LIBRARY_KERNEL,
        OWN_KERNEL,
        CHECKS_ITS_INPUT,
        NAMED_LIKE_ASSERTS_FILE,
        NAMED_BY_ASSERTION
    } kind;
};

struct suspects {
    size_t launches; /* in all */
    bool has_others;
    size_t count;
    struct suspect each[MOST_SUSPECTS]; /* the likeliest first, and each line once */
};

/* Is there a dump that names the kernel, and has nothing to match a launch by? Only that kernel's
 * launches are suspects then. */
static inline bool has_only_kernel(const struct facts *facts)
{
    return facts->dump.fault && !facts->dump.snapshot && facts->dump.kernel && *facts->dump.kernel;
}

struct suspects find_suspects(const struct facts *facts);

#endif
