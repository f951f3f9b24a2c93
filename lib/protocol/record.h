/* The record: one block of memory, which `cucheck run` maps too. Pages that are never written take
 * no memory. It holds no pointers, and is read only by a library of the same version.
 *
 * A moment is the count of launches so far. A tick comes from a clock that each wait advances as it
 * begins, so a wait covers the work whose call returned at an earlier tick. A site is a saved
 * stack. A mark, which only a watchdog needs, is a number that the GPU writes after some work. */
#ifndef PROTOCOL_RECORD_H
#define PROTOCOL_RECORD_H

#include "protocol/collectives.h"
#include "protocol/failed_call.h"
#include "protocol/finding.h"
#include "protocol/injection.h"
#include "protocol/parameters.h"
#include "protocol/past_failure.h"
#include "protocol/saved_stack.h"
#include "protocol/shortage.h"
#include "protocol/version.h"

#include <stdatomic.h>

enum {
    MAX_LIVE_OBJECTS = 1 << 20,
    KEPT_ENDED_OBJECTS = 1 << 14,
    MAX_LIVE_ARRAYS = MAX_LIVE_OBJECTS / 8 * 7,
    KEPT_ENDED_ARRAYS = 1 << 15,
    MAX_BLOCKS = MAX_LIVE_OBJECTS + KEPT_ENDED_OBJECTS + KEPT_ENDED_ARRAYS,
    KEPT_REFUSALS = 16,
    KEPT_LAUNCHES = 1 << 13,
    KEPT_NODES = 1 << 16,
    ARGUMENT_UNIT = 16,
    ARGUMENT_UNITS_PER_LAUNCH = 8, /* on average */
    MAX_QUEUES = 1 << 10,
    MAX_RECORDED_CONTEXTS = 128,
    MAX_CAPTURES = 32,
    MAX_AWAITED_EVENTS = 8,
    MAX_WAITS = 256,
    KEPT_STREAM_OPS = 1 << 10,
    GUARD_GAP = 1 << 24,  /* the least that is unmapped between two guarded buffers */
    GUARD_PATTERN = 0xa5, /* in each byte of the slack around a guarded buffer */
    BUCKET_COUNT = 1 << 17,
    CACHE_SIZE = 1 << 17
};

/* Not bool, which an overwritten record could fill with what no bool may hold. */
typedef uint8_t flag;

enum object_kind {
    NO_OBJECT,
    DEVICE_BUFFER,
    MANAGED_BUFFER,
    PINNED_BUFFER,
    REGISTERED_BUFFER,
    POOL_BUFFER,
    GRAPH_BUFFER, /* which each launch of its graph allocates anew */
    MAPPED_BUFFER,
    BORROWED_BUFFER,
    STREAM_HANDLE,
    EVENT_HANDLE,
    GRAPH_HANDLE,
    PYTORCH_TENSOR, /* these two lie in a buffer of their cache */
    CUPY_ARRAY,
    MOVED_ARRAY /* the guarded buffer that the program is given in place of one of those */
};

static inline bool is_handle(enum object_kind kind)
{
    return kind == STREAM_HANDLE || kind == EVENT_HANDLE || kind == GRAPH_HANDLE;
}

static inline bool is_array(enum object_kind kind)
{
    return kind == PYTORCH_TENSOR || kind == CUPY_ARRAY;
}

/* One of the driver's, or of the guard's. */
static inline bool is_buffer(enum object_kind kind)
{
    return kind != NO_OBJECT && !is_handle(kind) && !is_array(kind);
}

enum ending { NOT_ENDED, ENDED_BY_CALL, ENDED_WITH_CONTEXT, ENDED_UNSEEN };

struct object {
    uint64_t start;  /* or the handle */
    uint64_t size;   /* for an event, the queue that it was recorded on; for a graph, its nodes */
    uint64_t mark;   /* for an event, the tick of that; for a graph, its first node; for an array,
                        the size that was asked for */
    uint64_t serial; /* rises with each object */
    uint64_t born;   /* these two are moments */
    uint64_t ended;
    uint32_t born_site;
    uint32_t ended_site;
    uint32_t next; /* in its bucket, or among the unused; plus 1 */
    uint8_t kind;
    uint8_t ending;
    uint8_t context;
    flag has_no_timing;
    flag is_shared;       /* an event that other processes may wait for */
    flag is_non_blocking; /* a stream that ignores the legacy one */
    uint8_t cache;        /* the framework of an array, or of a buffer that holds arrays */
    flag is_captured;     /* one of those, allocated during a capture */
};

struct ended_objects {
    _Atomic uint64_t count;
    struct object each[KEPT_ENDED_OBJECTS];
};

/* Apart, or they would soon push the buffers out. */
struct ended_arrays {
    _Atomic uint64_t count;
    struct object each[KEPT_ENDED_ARRAYS];
};

/* In the store, and cut after its last parameter. */
struct kernel {
    uint64_t hash; /* of its symbol */
    uint32_t symbol;
    flag is_of_library; /* a CUkernel, not a CUfunction */
    flag has_parameters;
    flag is_collective; /* NCCL's, which sends to other ranks */
    flag is_copy;       /* no kernel, but a graph's copy or memset, which is kept like one */
    struct parameters parameters;
};

enum launch_state { LAUNCH_UNDER_WAY, LAUNCH_QUEUED, LAUNCH_NEVER_RAN };
enum { GRAPH_KERNEL = 1, NO_ARGUMENTS = -1 };

/* A launch of a kernel or a graph; or a graph's node. */
struct launch {
    _Atomic uint64_t number; /* plus 1; 0 while it is being written */
    uint64_t tick;           /* for a node, the moment at which it was last changed */
    union {
        uint64_t node;
        struct {
            uint16_t queue;
            uint8_t state;
            uint32_t mark; /* 0 if it has none */
        };
    };
    uint32_t kernel; /* 0 if unknown, or GRAPH_KERNEL */
    uint32_t site;
    int32_t arguments;  /* the count of units before them, or NO_ARGUMENTS */
    struct shape shape; /* for a graph: its first node in two halves, and the count of its nodes */
};

/* A ring's cursor counts its entries, and above that the units of their arguments. */
enum { CURSOR_SPLIT = 40 };
#define ENTRY_MASK ((UINT64_C(1) << CURSOR_SPLIT) - 1)

#define RING_OF(count)                                                                     \
    struct {                                                                               \
        _Alignas(64) _Atomic uint64_t cursor;                                              \
        _Alignas(64) struct launch entries[count];                                         \
        unsigned char                                                                      \
            bytes[(count)*ARGUMENT_UNITS_PER_LAUNCH * ARGUMENT_UNIT + MAX_ARGUMENT_BYTES]; \
    }

/* Where those arguments start in the bytes of a ring of `count` entries. */
static inline size_t argument_offset(int32_t arguments, size_t count)
{
    return (size_t)arguments % (count * ARGUMENT_UNITS_PER_LAUNCH) * ARGUMENT_UNIT;
}

static inline bool are_arguments_kept(int32_t arguments, uint64_t cursor, size_t count)
{
    const uint64_t units_since = (cursor - ((uint64_t)arguments << CURSOR_SPLIT)) >> CURSOR_SPLIT;
    return arguments >= 0 && units_since <= count * ARGUMENT_UNITS_PER_LAUNCH;
}

/* The ticks up to which work is known to be done. With dumps armed, a wait may return before a
 * fault shows, so it counts as finished only after the watcher has had its look. */
struct progress_marks {
    _Atomic uint64_t waited;
    _Atomic uint64_t finished;
};

/* A stream with work on it. An idle one holds nothing of value, and may be taken for another. */
struct queue {
    _Alignas(64) _Atomic uint64_t key;
    _Atomic uint64_t queued; /* the tick of its latest work */
    _Atomic uint64_t graph_queued;
    struct progress_marks done;
    _Atomic uint8_t context;
    _Atomic uint32_t marked; /* the mark of its latest work */
    _Atomic uint32_t reached;
};

/* The events of other queues that one has been told to wait for: the latest of each. */
struct awaited_events {
    _Atomic uint32_t count;
    struct awaited_event {
        uint64_t awaited_at; /* these two are ticks */
        uint64_t recorded_at;
        uint16_t queue;
    } each[MAX_AWAITED_EVENTS];
};

static inline bool is_mark_before(uint32_t mark, uint32_t other)
{
    return (int32_t)(mark - other) < 0;
}

/* Marked work that is no launch. */
struct stream_op {
    uint32_t mark;
    uint32_t site;
    uint64_t tick;
    uint64_t address; /* these two for a wait for a value */
    uint64_t value;
    uint16_t queue;
    char function[FUNCTION_NAME_SIZE];
};

/* A thread that is in a call which may wait, or that polls. The times are rough_monotonic_ms's. */
struct wait {
    _Alignas(64) _Atomic int thread; /* 0 if the place is free; negated for a call of NCCL */
    uint32_t site;
    uint32_t mark; /* the latest as it began */
    flag is_for_gpu;
    flag may_load;
    _Atomic long long began_ms; /* 0 between polls */
    long long polled_ms;
    long long polling_since_ms;
    char function[FUNCTION_NAME_SIZE];
};

static inline bool is_polling(const struct wait *wait, long long now)
{
    const long long longest_pause_ms = 1500;
    return wait->polled_ms && wait->polled_ms > now - longest_pause_ms;
}

struct guarded_range {
    uint64_t start;
    uint64_t size;
    uint64_t pinned_start; /* of the host's addresses that pinned buffers take in turn */
    uint64_t pinned_size;
    flag is_on;
    flag is_exact;
};

struct recorded_context {
    _Atomic uint64_t handle;
    struct progress_marks done;
    uint32_t site;
    int device; /* -1 if unknown */
    flag is_primary;
    _Atomic uint64_t stack_limit; /* these two are 0 if unknown */
    _Atomic uint64_t heap_limit;
    char device_name[64];
    char device_bus[16];
};

/* How the process ended, and what may have led to that. The times are of the wall clock. */
struct last_events {
    struct last_failure { /* of a call that asked for work or memory */
        int code;
        uint32_t site;
        uint64_t moment;
        uint64_t size; /* of an allocation */
        long long time_us;
        char function[FUNCTION_NAME_SIZE];
    } failure;
    struct past_failure call;    /* the last whose failure may matter to the program */
    _Atomic flag is_unexplained; /* no report has followed that */
    struct doubts doubts;
    struct race early_read; /* by the host, which has neither repeated nor reported it */
    _Atomic flag has_early_read;
    int exit_status;
    _Atomic long long exit_us; /* 0 until it calls exit */
};

struct capture {
    uint64_t stream;
    int thread;
    uint32_t site;
    uint32_t breaker_site; /* of the first call that was refused for a capture's sake */
    flag is_on;
    uint64_t serial;
    char breaker[FUNCTION_NAME_SIZE];
};

struct record { // NOLINT(clang-analyzer-optin.performance.Padding): what waits write lies apart
    uint32_t version;
    _Alignas(64) _Atomic uint64_t clock;
    _Alignas(64) _Atomic uint32_t context_count; /* the first stands for any that is unknown */
    _Atomic uint32_t captures_on;
    flag is_marking;
    _Atomic flag has_lost_marks; /* some work may have finished with no mark to show it */
    _Atomic uint64_t unloads;
    _Atomic uint32_t store_used;
    uint64_t address;               /* in its own process */
    _Atomic flag reads_host_memory; /* the GPU does, as with HMM and ATS */
    _Atomic flag has_lost_objects;
    _Atomic flag has_arrays;
    _Atomic flag follows_cache[FRAMEWORK_COUNT];
    _Atomic uint32_t live_count; /* of the slots that were ever used */
    uint32_t first_unused;
    uint32_t array_count;
    uint64_t serials;
    uint64_t refusal_count;
    struct guarded_range guard;
    struct last_events last;
    struct shortage shortage;
    _Alignas(64) _Atomic uint32_t marks;
    _Atomic uint64_t stream_op_count;
    struct stream_op stream_ops[KEPT_STREAM_OPS];
    struct wait waits[MAX_WAITS];
    struct object refusals[KEPT_REFUSALS]; /* allocations that failed */
    struct capture captures[MAX_CAPTURES];
    struct recorded_context contexts[MAX_RECORDED_CONTEXTS];
    struct queue queues[MAX_QUEUES]; /* the first stands for any that found no room */

    RING_OF(KEPT_LAUNCHES) launches;
    RING_OF(KEPT_NODES) nodes;
    struct ended_objects ended_buffers;
    struct ended_objects ended_handles;
    struct object live[MAX_LIVE_OBJECTS];
    struct store store;
    struct groups groups;
    struct ended_arrays ended_arrays;
    uint64_t captures_of_nodes[KEPT_NODES]; /* the launch that made each, plus 1; 0 if unknown */
    struct block blocks_at_shortage[MAX_BLOCKS];
    struct injection injection;

    /* Only for the writer. */
    uint32_t buckets[BUCKET_COUNT];
    _Atomic uint64_t cache[CACHE_SIZE];
    struct awaited_events awaited[MAX_QUEUES];
};

static inline uint64_t moment_now(const struct record *record)
{
    return atomic_load_explicit(&record->launches.cursor, memory_order_relaxed) & ENTRY_MASK;
}

/* It rises whenever a buffer, an array or a handle is made or ended. */
static inline uint64_t count_object_changes(const struct record *record)
{
    return record->serials + record->ended_buffers.count + record->ended_handles.count +
           record->ended_arrays.count;
}

#endif
