/* Whose code made a call, going by the modules in its stack. */
#ifndef DIAGNOSE_MATCH_CALLERS_H
#define DIAGNOSE_MATCH_CALLERS_H

#include "record/reading.h"

/* An allocator that keeps many arrays in one buffer. */
struct cache {
    const char *module;
    const char *owner;
    const char *remedy;       /* follows a sentence; may be "" */
    enum framework framework; /* if the record can follow its arrays */
};

/* The one that allocated at that site, or NULL. */
const struct cache *cache_at(const struct record *record, uint32_t site);

/* Did one of NVIDIA's libraries, or PyTorch, launch a kernel of its own? */
bool is_launched_by_library(const struct record *record, const struct run *run);

#endif
