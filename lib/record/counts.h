/* How many of the record's objects may be read. */
#ifndef RECORD_COUNTS_H
#define RECORD_COUNTS_H

#include "protocol/record.h"

static inline size_t live_count(const struct record *record)
{
    const size_t count = record->live_count;
    return count < MAX_LIVE_OBJECTS ? count : MAX_LIVE_OBJECTS;
}

static inline size_t ended_count(const struct ended_objects *ended)
{
    const size_t count = ended->count;
    return count < KEPT_ENDED_OBJECTS ? count : KEPT_ENDED_OBJECTS;
}

static inline size_t ended_array_count(const struct record *record)
{
    const size_t count = record->ended_arrays.count;
    return count < KEPT_ENDED_ARRAYS ? count : KEPT_ENDED_ARRAYS;
}

#endif
