/* What a saved stack says of where a Python program was, with no need to name its native frames. */
#ifndef DIAGNOSE_MATCH_ALLOCATION_SITE_H
#define DIAGNOSE_MATCH_ALLOCATION_SITE_H

#include "record/reading.h"

struct allocation_site {
    uint64_t path;       /* a fingerprint of all its lines; with none, of the site */
    uint64_t line;       /* of the user's innermost line; with none, as the path */
    uint64_t outer_path; /* of the user's lines outside any model's own code */
    bool is_direct;      /* those lines called no Python of a library's or a model's */
    bool is_for_graphs;  /* that PyTorch manages */
};

struct allocation_site read_allocation_site(const struct record *record, uint32_t site);

#endif
