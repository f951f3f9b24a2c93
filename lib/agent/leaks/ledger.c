#include "agent/leaks/ledger.h"

#include "os/lock.h"
#include "util/hash.h"

#include <stdlib.h>
#include <string.h>

enum { LEDGER_BUCKETS = 1 << 14 };

DEFINE_LOCK(ledger)
static struct ledger_entry *buckets[LEDGER_BUCKETS];
static size_t entry_count;

static struct ledger_entry **link_to(enum object_family family, uint64_t key)
{
    struct ledger_entry **link = &buckets[(hash_number(0, key) >> 32U) % LEDGER_BUCKETS];
    while (*link && ((*link)->key != key || (*link)->family != family))
        link = &(*link)->next;
    return link;
}

static struct ledger_entry *unlink_entry(struct ledger_entry **link)
{
    struct ledger_entry *const entry = *link;
    if (entry) {
        *link = entry->next;
        entry_count--;
    }
    return entry;
}

void ledger_add(struct ledger_entry *entry)
{
    lock_ledger();
    struct ledger_entry **const link = link_to(entry->family, entry->key);
    struct ledger_entry *const older = unlink_entry(link);
    entry->next = *link;
    *link = entry;
    entry_count++;
    unlock_ledger();
    free(older);
}

struct ledger_entry *ledger_take(enum object_family family, uint64_t key)
{
    lock_ledger();
    struct ledger_entry *const entry = unlink_entry(link_to(family, key));
    unlock_ledger();
    return entry;
}

void ledger_drop_context(uint8_t context)
{
    lock_ledger();
    for (size_t i = 0; i < LEDGER_BUCKETS; i++) {
        for (struct ledger_entry **link = &buckets[i]; *link;) {
            if ((*link)->context == context)
                free(unlink_entry(link));
            else
                link = &(*link)->next;
        }
    }
    unlock_ledger();
}

void ledger_forget(void)
{
    if (entry_count)
        memset(buckets, 0, sizeof buckets);
    entry_count = 0;
}

static int compare(uint64_t one, uint64_t other)
{
    return (one > other) - (one < other);
}

static int by_origin(const void *one, const void *other)
{
    const struct leak *const left = one;
    const struct leak *const right = other;
    return left->site != right->site ? compare(left->site, right->site)
                                     : compare(left->kind, right->kind);
}

static int by_size(const void *one, const void *other)
{
    const struct leak *const left = one;
    const struct leak *const right = other;
    return left->bytes != right->bytes ? compare(right->bytes, left->bytes) : by_origin(one, other);
}

static struct leak *list_objects(size_t *count)
{
    *count = 0;
    lock_ledger();
    struct leak *const list = entry_count ? malloc(entry_count * sizeof *list) : NULL;
    for (size_t i = 0; list && i < LEDGER_BUCKETS; i++)
        for (const struct ledger_entry *each = buckets[i]; each; each = each->next)
            if (!each->is_borrowed)
                list[(*count)++] = each->object;
    unlock_ledger();
    return list;
}

struct leak *ledger_sum(size_t *count)
{
    size_t object_count = 0;
    struct leak *const list = list_objects(&object_count);
    *count = 0;
    if (!list)
        return NULL;
    qsort(list, object_count, sizeof *list, by_origin);
    for (size_t i = 0; i < object_count; i++) {
        if (*count && by_origin(&list[*count - 1], &list[i]) == 0) {
            list[*count - 1].count++;
            list[*count - 1].bytes += list[i].bytes;
        } else {
            list[(*count)++] = list[i];
        }
    }
    qsort(list, *count, sizeof *list, by_size);
    return list;
}
