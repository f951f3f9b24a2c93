/* The buffers that have had a pointer's address at the moments at which its launch may have been
 * made. */
#ifndef DIAGNOSE_MATCH_CANDIDATES_H
#define DIAGNOSE_MATCH_CANDIDATES_H

#include "diagnose/match/owner.h"

static inline size_t count_periods(const struct arguments *arguments)
{
    return arguments->times ? arguments->times->count : 1;
}

static inline struct period period_at(const struct arguments *arguments, size_t index)
{
    return arguments->times ? arguments->times->each[index]
                            : (struct period){arguments->moment, arguments->moment};
}

/* These add to the owner's candidates, unless one that is alike is there. */
void add_candidate(struct owner *owner, const struct object *buffer);
void find_candidates(struct owner *owner, const struct arguments *arguments, bool of_arrays);

#endif
