/* Fingerprints: 64 bits, for telling apart, not for resisting anyone. */
#ifndef UTIL_HASH_H
#define UTIL_HASH_H

#include <stdint.h>

static inline uint64_t hash_number(uint64_t hash, uint64_t number)
{
    hash = (hash ^ number) * UINT64_C(0x9e3779b97f4a7c15) + 1;
    return hash ^ hash >> 32U;
}

static inline uint64_t hash_string(uint64_t hash, const char *string)
{
    for (; *string; string++)
        hash = hash_number(hash, (unsigned char)*string);
    return hash_number(hash, 0);
}

#endif
