/* Entries that are found by a number or by a range of addresses. It takes no lock. */
#ifndef AGENT_ACCESSES_TABLE_H
#define AGENT_ACCESSES_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A member of an entry. Those of one table do not overlap. */
struct table_key {
    uint64_t start;
    uint64_t size;
};

struct table {
    void *root;
};

/* The key of any entry that overlaps the range, or NULL. */
void *find_in_table(const struct table *table, uint64_t start, uint64_t size);

/* False if there is no memory, or the place is taken. */
bool add_to_table(struct table *table, struct table_key *key);
void remove_from_table(struct table *table, const struct table_key *key);

/* For entries that start with a key of size 1. One that is missing is added as zeros, and NULL
 * means no memory. */
void *find_or_add_entry(struct table *table, uint64_t number, size_t size);
void free_entry(struct table *table, uint64_t number);

#endif
