/* Counting repeats of one status at one site. Counting takes no lock and no memory. */
#ifndef SINK_FOLD_H
#define SINK_FOLD_H

#include "report/record.h"

#include <stdatomic.h>

enum { FOLD_BUCKETS = 256, MAX_FOLDED_SITES = 1024 };

struct fold_entry {
    struct fold_entry *next;
    cucheck_library library;
    int code;
    unsigned long place;
    cucheck_site site;
    long long shown; /* the last count written; under the library's lock */
    atomic_llong count;
    char strings[];
};

struct fold_table {
    struct fold_entry *_Atomic buckets[FOLD_BUCKETS];
    size_t size;
};

/* Returns the entry of a repeat, with its new count; NULL for a first failure, and for one that
 * the table has no room for. */
struct fold_entry *fold_count(struct fold_table *table, const cucheck_report *report,
                              unsigned long place, long long *count);

/* No other thread may be counting. */
void fold_clear(struct fold_table *table);

#endif
