#include "summary/arena.h"

#include "command.h"
#include "util/hash.h"

#include <stdalign.h>
#include <stdlib.h>

enum { BLOCK_SIZE = 64 * 1024 };

struct block {
    struct block *next;
    size_t used;
    size_t size;
    alignas(max_align_t) char bytes[];
};

struct slot {
    uint64_t key;
    void *value;
};

void *must_have(void *memory)
{
    if (!memory) {
        complain("there is no memory for the account of the job");
        exit(EXIT_FAILURE);
    }
    return memory;
}

void *arena_allocate(struct arena *arena, size_t size)
{
    size = (size + alignof(int64_t) - 1) / alignof(int64_t) * alignof(int64_t);
    struct block *block = arena->blocks;
    if (!block || block->size - block->used < size) {
        const size_t room = size > BLOCK_SIZE ? size : BLOCK_SIZE;
        block = must_have(calloc(1, sizeof *block + room));
        block->size = room;
        block->next = arena->blocks;
        arena->blocks = block;
    }
    block->used += size;
    return block->bytes + block->used - size;
}

void arena_free(struct arena *arena)
{
    while (arena->blocks) {
        struct block *const block = arena->blocks;
        arena->blocks = block->next;
        free(block);
    }
}

void list_add(struct arena *arena, struct list *list, void *item)
{
    if (list->count == list->capacity) {
        list->capacity = list->capacity ? 2 * list->capacity : 1;
        void **const items = arena_allocate(arena, list->capacity * sizeof(void *));
        for (size_t i = 0; i < list->count; i++)
            items[i] = list->items[i];
        list->items = items;
    }
    list->items[list->count++] = item;
}

void list_sort(struct list *list, int (*compare)(const void *, const void *))
{
    if (list->count > 1)
        qsort(list->items, list->count, sizeof(void *), compare);
}

struct list list_partition(struct arena *arena, const struct list *list,
                           uint64_t (*key_of)(const void *item))
{
    struct list parts = {0};
    struct table by_key = {0};
    for (size_t i = 0; i < list->count; i++) {
        const uint64_t key = key_of(list->items[i]);
        struct list *part = table_get(&by_key, key);
        if (!part) {
            part = arena_allocate(arena, sizeof *part);
            table_put(arena, &by_key, key, part);
            list_add(arena, &parts, part);
        }
        list_add(arena, part, list->items[i]);
    }
    return parts;
}

static struct slot *slot_for(const struct table *table, uint64_t key)
{
    size_t at = hash_number(0, key) % table->capacity;
    while (table->slots[at].value && table->slots[at].key != key)
        at = (at + 1) % table->capacity;
    return &table->slots[at];
}

void *table_get(const struct table *table, uint64_t key)
{
    return table->capacity ? slot_for(table, key)->value : NULL;
}

void table_put(struct arena *arena, struct table *table, uint64_t key, void *value)
{
    if (4 * table->count >= 3 * table->capacity) {
        const struct table old = *table;
        table->capacity = old.capacity ? 2 * old.capacity : 4;
        table->slots = arena_allocate(arena, table->capacity * sizeof *table->slots);
        for (size_t i = 0; i < old.capacity; i++)
            if (old.slots[i].value)
                *slot_for(table, old.slots[i].key) = old.slots[i];
    }
    struct slot *const slot = slot_for(table, key);
    table->count += !slot->value;
    *slot = (struct slot){key, value};
}

const void *pool_keep(struct pool *pool, const void *value, size_t size)
{
    if (size == 0)
        return NULL;
    uint64_t key = size;
    for (size_t at = 0; at < size; at += sizeof key) {
        uint64_t word = 0;
        memcpy(&word, (const char *)value + at, size - at < sizeof word ? size - at : sizeof word);
        key = hash_number(key, word);
    }
    void *copy = table_get(&pool->copies, key);
    if (!copy) {
        copy = memcpy(arena_allocate(&pool->arena, size), value, size);
        table_put(&pool->arena, &pool->copies, key, copy);
    }
    return copy;
}

const char *pool_keep_text(struct pool *pool, const char *text)
{
    return *text ? pool_keep(pool, text, strlen(text) + 1) : NULL;
}
