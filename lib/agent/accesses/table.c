#include "agent/accesses/table.h"

#include <search.h>
#include <stdlib.h>

static int compare_keys(const void *left, const void *right)
{
    const struct table_key *const one = left;
    const struct table_key *const other = right;
    if (one->start < other->start)
        return other->start - one->start < one->size ? 0 : -1;
    return one->start - other->start < other->size ? 0 : 1;
}

void *find_in_table(const struct table *table, uint64_t start, uint64_t size)
{
    void *const *const node = tfind(&(struct table_key){start, size}, &table->root, compare_keys);
    return node ? *node : NULL;
}

bool add_to_table(struct table *table, struct table_key *key)
{
    void *const *const node = tsearch(key, &table->root, compare_keys);
    return node && *node == key;
}

void remove_from_table(struct table *table, const struct table_key *key)
{
    tdelete(key, &table->root, compare_keys);
}

void *find_or_add_entry(struct table *table, uint64_t number, size_t size)
{
    struct table_key *key = find_in_table(table, number, 1);
    if (key || !(key = calloc(1, size)))
        return key;
    *key = (struct table_key){number, 1};
    if (add_to_table(table, key))
        return key;
    free(key);
    return NULL;
}

void free_entry(struct table *table, uint64_t number)
{
    struct table_key *const key = find_in_table(table, number, 1);
    if (key)
        remove_from_table(table, key);
    free(key);
}
