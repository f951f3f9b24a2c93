/* A piece of work that was queued: a launch, a copy, a memset, an allocation or a free. */
#ifndef AGENT_ACCESSES_WORK_H
#define AGENT_ACCESSES_WORK_H

#include "agent/accesses/clock.h"
#include "intercept/copy_ends.h"
#include "protocol/finding.h"
#include "simulator/footprint.h"

enum { SIMULATED_STEPS = 400000 };

struct work {
    unsigned references;
    struct work_name name;
    struct stamp stamp;
    uint64_t open_gate;  /* of its clock */
    uint64_t overlapped; /* the serial of the work in front, if it may start before that ends */
    struct rows rows[SIDE_COUNT]; /* for all but a kernel */
    bool writes_zeros;
    bool is_gate;    /* a kernel that may wait for a flag */
    bool may_signal; /* or set one */
    bool is_collective;
    bool is_own;                    /* not a well-known library's kernel */
    bool may_open_gate;             /* one was closed as its call began */
    bool is_raced;                  /* a report has named it */
    struct simulated_launch launch; /* with no code if that is unknown */
    struct footprint *footprint;    /* only the latest few are kept */
    _Alignas(8) unsigned char arguments[];
};

/* These give one reference, or NULL. They may call the driver. */
struct work *new_work(enum work_kind kind, size_t argument_size);
struct work *new_copy_work(const struct event *event, size_t index);
struct work *new_buffer_work(enum work_kind kind, uint64_t start, uint64_t size);
struct work *duplicate_work(const struct work *work);

/* The rest need the lock, once the work is shared. NULL is released as nothing. */
struct work *hold_work(struct work *work);
void release_work(struct work *work);

void keep_footprint(struct work *work, struct footprint *footprint);

/* Simulates the kernel if need be. NULL if that cannot be done. It lasts for a few more calls. */
const struct footprint *footprint_of(struct work *work);

/* `access` is NULL for work that is no kernel. */
struct party party_of(const struct work *work, const struct access *access, bool writes);

/* The first byte of the rows at or behind that address, or UINT64_MAX. */
uint64_t first_byte_in_rows(const struct rows *rows, uint64_t address);

static inline bool is_in_rows(const struct rows *rows, uint64_t address, uint64_t size)
{
    const uint64_t first = first_byte_in_rows(rows, address);
    return first != UINT64_MAX && first - address < size;
}

/* May a flag have ordered it after other work? A library's kernel waits only for its own blocks. */
static inline bool may_follow_flag(const struct work *work, const struct access *access)
{
    return work->is_own && access->may_follow_poll;
}

static inline uint64_t extent_of_work(const struct work *work, size_t side)
{
    return extent_of_rows(work->rows[side].width, work->rows[side].pitch, work->rows[side].height);
}

#endif
