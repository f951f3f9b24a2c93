/* The record's account of the latest time that a framework ran out of memory. The exception frees
 * the arrays as it goes, so they are listed at once. The report waits, since the framework or the
 * program may yet recover. */
#ifndef PROTOCOL_SHORTAGE_H
#define PROTOCOL_SHORTAGE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* One whose cache keeps many arrays in one buffer, and can tell of each. */
enum framework { NO_FRAMEWORK, PYTORCH, CUPY, FRAMEWORK_COUNT };

/* What adding up memory needs of a buffer or an array. */
struct block {
    uint64_t start;
    uint64_t size;
    uint64_t serial;
    uint32_t site;
    uint8_t kind;
    uint8_t cache; /* the framework that it belongs to */
    uint8_t context;
    uint8_t is_captured : 1;
    uint8_t has_ended : 1;
};

struct shortage {
    _Atomic uint8_t is_pending; /* neither retried nor reported */
    uint8_t framework;
    uint8_t was_refused; /* by the driver */
    int device;          /* -1 if unknown */
    uint32_t site;
    uint32_t block_count;
    uint64_t size; /* 0 if unknown */
    uint64_t free_bytes;
    uint64_t total_bytes; /* 0 if those two are unknown */
    uint64_t moment;
    long long time_us;
};

/* For a process that ends or idles at that moment. One that goes on launching has recovered, but
 * one that fails may do a little work on its way out. */
static inline bool is_unrecovered(const struct shortage *shortage, uint64_t moment, bool is_failing)
{
    const uint64_t most_launches_on_way_out = 1000;
    return shortage->is_pending &&
           moment - shortage->moment <= (is_failing ? most_launches_on_way_out : 0);
}

#endif
