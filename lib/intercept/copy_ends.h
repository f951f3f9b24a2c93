/* The bytes that a copy or a memset touches. */
#ifndef INTERCEPT_COPY_ENDS_H
#define INTERCEPT_COPY_ENDS_H

#include "intercept/event.h"

static inline uint64_t saturating_product(uint64_t left, uint64_t right)
{
    uint64_t product = 0;
    return __builtin_mul_overflow(left, right, &product) ? UINT64_MAX : product;
}

uint64_t extent_of_rows(uint64_t width, uint64_t pitch, uint64_t height);

/* Fills in `to` and `from`, if the event's details describe a copy or a memset. */
void decode_copy_details(struct event *event);

/* The struct that `details` are, or that they hold as a graph's node; else NULL. */
CUDA_MEMCPY3D *copy_in_details(int details_kind, void *details);
CUDA_MEMSET_NODE_PARAMS *fill_in_details(int details_kind, void *details);

/* These two serve for a batch, and for any other call as a batch of one. */
enum copy_side { DESTINATION, SOURCE, SIDE_COUNT };
size_t count_copies(const struct event *event);
struct copy_end end_of_copy(const struct event *event, size_t index, enum copy_side side);

/* Bytes that one end is sure to touch: all of them, unless there are gaps between slices. */
struct rows {
    uint64_t address;
    uint64_t width; /* 0 if none is known */
    uint64_t pitch;
    uint64_t height;
};
struct rows rows_of_copy(const struct event *event, size_t index, enum copy_side side);

#endif
