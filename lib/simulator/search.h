/* Looks among a launch's threads for one that touches given bytes. */
#ifndef SIMULATOR_SEARCH_H
#define SIMULATOR_SEARCH_H

#include "simulator/footprint.h"

/* It remembers what it learns of the launch, so several searches cost less than one each. */
struct searcher;

/* NULL if there is no memory. All its searches together take about `steps` instructions. */
struct searcher *start_searcher(const struct simulated_launch *launch,
                                const struct footprint *footprint, uint64_t steps);
void end_searcher(struct searcher *searcher);

struct goal {
    uint64_t start;
    uint64_t size;
    access_test *is_wanted;
    void *context;
};

bool search_footprint(const struct footprint *footprint, const struct goal *goal,
                      struct access *found);
bool search_threads(struct searcher *searcher, const struct goal *goal, struct access *found);

static inline bool overlaps(const struct access *access, uint64_t start, uint64_t size)
{
    return size && (access->address - start < size || start - access->address < access->size);
}

#endif
