/* Where one GPU's memory has gone in a process that has a framework's cache. */
#ifndef DIAGNOSE_MATCH_MEMORY_USE_H
#define DIAGNOSE_MATCH_MEMORY_USE_H

#include "record/reading.h"

struct cache_use {
    uint64_t reserved;
    uint64_t used;
    size_t array_count;
    uint64_t scattered; /* unused, in buffers that also hold arrays */
    uint64_t largest_gap;
    uint64_t of_graphs; /* unused, in buffers of graphs' pools */
};

/* The live arrays, and the buffers outside any cache, that one line of the user's has allocated. */
struct line_use {
    uint64_t bytes; /* 0 past the last */
    size_t count;
    uint64_t pinned;      /* their share of what is scattered */
    uint64_t accumulated; /* of their bytes, those that pile up as a loop goes round */
    size_t passes;        /* of that loop */
    uint32_t site;        /* that has the most */
    enum object_kind kind;
};

struct memory_use {
    struct cache_use caches[FRAMEWORK_COUNT]; /* the first has the buffers outside any cache */
    uint64_t accumulated;
    struct line_use holders[MAX_HOLDERS];
    struct line_use pinners[MAX_HOLDERS];
};

/* `blocks` are as list_blocks gives them, and end in another order. False with no memory. */
bool find_memory_use(const struct record *record, int device, struct block *blocks, size_t count,
                     struct memory_use *use);

#endif
