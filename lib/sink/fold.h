/* Counting true repeats: one status at one site, with one fingerprint. Counting takes no lock and
 * no memory. */
#ifndef SINK_FOLD_H
#define SINK_FOLD_H

#include "report/record.h"

#include <stdatomic.h>

/* The second keeps a site whose message never repeats from filling the table. */
enum { MAX_FOLDED = 4096, MAX_FOLDED_AT_A_SITE = 256, FOLD_BUCKETS = 256 };

struct fold_entry {
    struct fold_entry *next;
    cucheck_library library;
    int code;
    uint64_t fingerprint;
    cucheck_site site;
    const char *message;
    atomic_llong shown; /* the last count written */
    atomic_llong count;
    char strings[];
};

struct fold_table {
    struct fold_entry *_Atomic buckets[FOLD_BUCKETS];
    atomic_size_t size;
};

/* Returns the entry of a repeat, with its new count; NULL for a first failure, and for one that
 * the table has no room for. */
struct fold_entry *fold_count(struct fold_table *table, const cucheck_report *report,
                              long long *count);

/* No other thread may be counting. */
void fold_clear(struct fold_table *table);

#endif
