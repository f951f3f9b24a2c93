/* What never changes once it is written: texts, modules, stacks and kernels. It takes no lock. */
#include "agent/record/writing.h"

#include "util/hash.h"

#include <string.h>

enum { PROBES = 8, VITAL_RESERVE = STORE_SIZE / 4 };
static const uint64_t value_mask = (UINT64_C(1) << CACHED_VALUE_BITS) - 1;

/* Never 0, which is an empty entry's. */
static uint64_t tag_of(uint64_t fingerprint)
{
    return (fingerprint & ~value_mask) | (value_mask + 1);
}

__attribute__((hot)) bool cache_find(const struct record *record, uint64_t fingerprint,
                                     uint32_t *value)
{
    for (size_t i = 0; i < PROBES; i++) {
        const uint64_t entry = atomic_load_explicit(&record->cache[(fingerprint + i) % CACHE_SIZE],
                                                    memory_order_acquire);
        *value = (uint32_t)(entry & value_mask);
        if ((entry & ~value_mask) == tag_of(fingerprint))
            return true;
        if (entry == 0)
            break;
    }
    *value = 0;
    return false;
}

void cache_put(struct record *record, uint64_t fingerprint, uint32_t value)
{
    size_t home = (fingerprint + (fingerprint >> 32U) % PROBES) % CACHE_SIZE;
    for (size_t i = 0; i < PROBES; i++) {
        const uint64_t entry = record->cache[(fingerprint + i) % CACHE_SIZE];
        if (entry == 0 || (entry & ~value_mask) == tag_of(fingerprint)) {
            home = (fingerprint + i) % CACHE_SIZE;
            break;
        }
    }
    record->cache[home] = tag_of(fingerprint) | (value & value_mask);
}

uint32_t store_add(struct record *record, const void *bytes, size_t size, bool is_vital)
{
    const size_t room = is_vital ? STORE_SIZE : STORE_SIZE - VITAL_RESERVE;
    const size_t rounded = (size + 7) & ~(size_t)7;
    uint32_t offset = record->store_used;
    do {
        if (offset + rounded > room)
            return 0;
    } while (
        !atomic_compare_exchange_weak(&record->store_used, &offset, offset + (uint32_t)rounded));
    memcpy(record->store.bytes + offset, bytes, size);
    return offset;
}

uint32_t store_text(struct record *record, const char *text, bool is_vital)
{
    const uint64_t fingerprint = hash_string('T', text);
    uint32_t offset = 0;
    if (!cache_find(record, fingerprint, &offset)) {
        offset = store_add(record, text, strlen(text) + 1, is_vital);
        cache_put(record, fingerprint, offset);
    }
    return offset;
}
