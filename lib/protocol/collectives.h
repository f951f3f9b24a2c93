/* The record's part for NCCL. A group is one rank's communicator. */
#ifndef PROTOCOL_COLLECTIVES_H
#define PROTOCOL_COLLECTIVES_H

#include "util/collective_names.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_GROUPS = 256, KEPT_COLLECTIVES = 1024, MAX_PEERS = 256 };

static inline bool is_point_to_point(enum collective_kind kind)
{
    return kind == SEND || kind == RECEIVE;
}

enum collective_stage {
    COLLECTIVE_CALLED,      /* the host is in NCCL, or in an open group of calls */
    COLLECTIVE_IN_PROGRESS, /* a thread of NCCL's is to queue it */
    COLLECTIVE_QUEUED,
    COLLECTIVE_UNTIED, /* its stream's progress says nothing of it, as after an abort */
    COLLECTIVE_CAPTURED,
    COLLECTIVE_REFUSED
};

enum { NO_PEER = -1, NO_REDUCTION = UINT8_MAX };

/* Or a send, or a receive. */
struct collective {
    uint64_t number; /* 0 if it is not known */
    uint64_t order;  /* among the operations of all groups */
    uint64_t count;
    union {
        uint64_t stream; /* until it is queued */
        uint64_t tick;
    };
    int32_t peer; /* or the root */
    uint32_t site;
    uint32_t mark;
    uint16_t queue;
    uint8_t kind;
    uint8_t type; /* these two are NCCL's numbers */
    uint8_t reduction;
    _Atomic uint8_t stage;
};

enum group_phase { NO_GROUP, GROUP_JOINING, GROUP_OPEN, GROUP_DESTROYED, GROUP_ABORTED };

struct group {
    _Atomic uint8_t phase;
    uint8_t has_graphs;
    uint8_t has_more_peers;
    uint32_t site;
    uint64_t id;  /* the same in all of its ranks; 0 if it is not known */
    int32_t size; /* 0 until it is known */
    int32_t rank; /* -1 until it is known */
    _Atomic int error;
    long long error_us;
    uint64_t begun;         /* of the collectives proper */
    uint64_t children;      /* the groups that were split off it */
    _Atomic uint64_t count; /* of all that went into the ring */
    _Atomic uint64_t first_unqueued;
    struct peer {
        int32_t rank; /* plus 1 */
        uint64_t sends;
        uint64_t receives;
    } peers[MAX_PEERS];
    struct collective ring[KEPT_COLLECTIVES];
};

struct groups {
    _Atomic uint32_t count; /* of the places that were ever used */
    _Atomic uint64_t operations;
    _Atomic uint64_t handles[MAX_GROUPS];
    struct group each[MAX_GROUPS];
};

static inline const struct collective *collective_at(const struct group *group, uint64_t place)
{
    return &group->ring[place % KEPT_COLLECTIVES];
}

static inline bool is_being_called(const struct collective *collective)
{
    return collective->stage == COLLECTIVE_CALLED || collective->stage == COLLECTIVE_IN_PROGRESS;
}

static inline size_t count_groups(const struct groups *groups)
{
    const size_t count = groups->count;
    return count < MAX_GROUPS ? count : MAX_GROUPS;
}

#endif
