/* Memory that is freed all at once, and the containers that live in it. */
#ifndef SUMMARY_ARENA_H
#define SUMMARY_ARENA_H

#include <stddef.h>
#include <stdint.h>

struct arena {
    struct block *blocks;
};

/* Ends the command if `memory` is NULL. */
void *must_have(void *memory);

/* The memory is zeroed. */
void *arena_allocate(struct arena *arena, size_t size);
void arena_free(struct arena *arena);

struct list {
    void **items;
    size_t count;
    size_t capacity;
};

void list_add(struct arena *arena, struct list *list, void *item);

/* `compare` gets pointers to two items. */
void list_sort(struct list *list, int (*compare)(const void *, const void *));

/* Returns a list of lists: the items that have the same key, in their old order. */
struct list list_partition(struct arena *arena, const struct list *list,
                           uint64_t (*key_of)(const void *item));

/* A hash table, whose keys are fingerprints. */
struct table {
    struct slot *slots;
    size_t count;
    size_t capacity;
};

void *table_get(const struct table *table, uint64_t key);
void table_put(struct arena *arena, struct table *table, uint64_t key, void *value);

/* Holds one copy of each value, so that equal values have one address. */
struct pool {
    struct arena arena;
    struct table copies;
};

/* The padding in `value` must be zero. Gives NULL for a size of 0. */
const void *pool_keep(struct pool *pool, const void *value, size_t size);
const char *pool_keep_text(struct pool *pool, const char *text);

#define ORDER_OF(one, other) (((one) > (other)) - ((one) < (other)))

#endif
