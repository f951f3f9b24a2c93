/* Reading a record. Its process may still be writing it, or may have overwritten it: whatever it
 * holds, these stay within it. */
#ifndef RECORD_READING_H
#define RECORD_READING_H

#include "protocol/notice.h"
#include "protocol/progress.h"

#include <stddef.h>
#include <string.h>

enum place_kind {
    IN_UNKNOWN,
    AT_ZERO, /* or close above it */
    IN_LIVE_BUFFER,
    AT_BUFFERS_END,
    IN_ENDED_BUFFER,
    IN_HOST_HEAP,
    IN_HOST_STACK,
    IN_HOST_FILE, /* as static data is */
    IN_HOST_MEMORY
};

struct host_range {
    uint64_t start;
    uint64_t end;
    enum place_kind kind;
};

struct record_view {
    const struct record *record; /* NULL if there is none */
    size_t host_count;
    struct host_range *host;    /* in order */
    struct buffer_index *index; /* with none, each search reads every buffer */
    struct buffer_index *array_index;
};

/* Adds the ordinary memory of the process, if that is still there. */
void read_host_ranges(struct record_view *view, int pid);
const struct host_range *find_host_range(const struct record_view *view, uint64_t address);

/* For a report that places many pointers. It then sees the buffers as they are now. */
void index_buffers(struct record_view *view);

/* Frees what those two have added. */
void close_view(struct record_view *view);

enum { NEAR_NULL = 1 << 21 };
#define NOW UINT64_MAX /* as a moment */

struct extent {
    uint64_t start;
    uint64_t size;
};

static inline struct extent extent_of(const struct object *buffer)
{
    return (struct extent){buffer->start, buffer->size};
}

/* 0 if they overlap, and 1 if one starts where the other ends. */
static inline uint64_t distance_between(struct extent one, struct extent other)
{
    const struct extent low = one.start <= other.start ? one : other;
    const uint64_t gap = (one.start <= other.start ? other : one).start - low.start;
    return gap < low.size ? 0 : gap - low.size + 1;
}

static inline bool had_ended(const struct object *object, uint64_t moment)
{
    return object->ending != NOT_ENDED && object->ended <= moment;
}

struct buffer_filter {
    struct extent overlaps;
    uint64_t born_by;      /* a moment */
    uint64_t ended_from;   /* the earliest moment at which it may have ended; NOW if it must not */
    uint64_t serial_below; /* 0 for any */
    bool of_arrays;        /* in place of the driver's buffers */
};

/* For buffers there that were alive at some moment from `first` to `last`. */
static inline struct buffer_filter alive_during(struct extent range, uint64_t first, uint64_t last)
{
    return (struct buffer_filter){range, last, first + (first != NOW), 0, false};
}

/* The newest that passes, since addresses are reused; or NULL. */
const struct object *find_buffer(const struct record_view *view, struct buffer_filter filter);

/* The one that was alive at that moment; of kind NO_OBJECT if there is none. */
struct object find_buffer_ending_at(const struct record_view *view, uint64_t address,
                                    uint64_t moment);

struct location {
    enum place_kind is;
    uint64_t address;
    struct object buffer; /* a live one may have ended since */

    /* For a framework's array that had been freed. */
    bool is_still_mapped;   /* so it can cause no fault itself */
    bool is_stale_in_graph; /* it was freed between a capture and the replay */
    uint32_t released_site; /* where its cache gave the memory back; or 0 */
};

/* Where an address lay for the launch of that moment. */
struct location place_pointer(const struct record_view *view, uint64_t address, uint64_t moment);

static inline bool is_on_host(const struct location *place)
{
    return place->is == IN_HOST_HEAP || place->is == IN_HOST_STACK || place->is == IN_HOST_FILE ||
           place->is == IN_HOST_MEMORY;
}

static inline bool is_guarded(const struct record *record, uint64_t address)
{
    return address - record->guard.start < record->guard.size ||
           address - record->guard.pinned_start < record->guard.pinned_size;
}

/* The latest guarded buffer by that moment, live or not, that a range is in or beside; of kind
 * NO_OBJECT if there is none. */
struct object find_guarded_near(const struct record *record, struct extent range, uint64_t moment);

/* The distinct sites of the buffers that have had the same place and size, the latest first. */
enum { MOST_PLACE_USERS = 4 };
struct place_users {
    size_t count;
    uint32_t sites[MOST_PLACE_USERS];
};
struct place_users find_users_of_place(const struct record *record, const struct object *latest,
                                       uint64_t since);

/* The live buffer that ends nearest below an address, and less than its own size away; of kind
 * NO_OBJECT if there is none. */
struct object find_buffer_below(const struct record *record, uint64_t address, uint64_t moment);

/* The newest stream, event or graph with that handle; of kind NO_OBJECT if there is none. */
struct object find_handle(const struct record *record, uint64_t handle);

/* The latest allocation that failed before that moment, or NULL. */
const struct object *find_refusal(const struct record *record, uint64_t moment);

/* Has it dropped buffers, so that an unknown address may be in one? */
bool has_forgotten_buffers(const struct record *record);

static inline struct saved_stack site_in(const struct record *record, uint32_t site)
{
    return (struct saved_stack){&record->store, site};
}

/* One run of a kernel. */
struct run {
    uint64_t moment;
    bool is_finished;
    bool is_node;
    bool is_copy; /* or memset, in a graph */
    uint16_t queue;
    uint32_t mark;
    uint32_t place; /* as place_in_queue gives it */
    uint32_t site;
    uint32_t node_site; /* where it was put into its graph */
    uint64_t captured;  /* the moment of that, plus 1; 0 if unknown */
    struct shape shape;
    const struct recorded_context *context;
    const char *symbol; /* "" if unknown */
    uint64_t kernel_hash;
    bool has_lost_nodes;                 /* it stands for a graph whose kernels are not known */
    const struct parameters *parameters; /* NULL with the next */
    const unsigned char *arguments;      /* NULL if they are lost */
};

static inline bool is_same_line(const struct run *left, const struct run *right)
{
    return left->kernel_hash == right->kernel_hash && left->site == right->site &&
           left->node_site == right->node_site;
}

static inline bool has_shape(const struct run *run, const uint32_t grid[3], const uint32_t block[3])
{
    return memcmp(grid, run->shape.grid, sizeof run->shape.grid) == 0 &&
           memcmp(block, run->shape.block, sizeof run->shape.block) == 0;
}

/* Newest first, until `visit` returns false. Of a graph's repeats, only the newest is visited.
 * Returns the count of launches that are not known to have finished. */
typedef bool run_visitor(const struct run *run, void *data);
size_t visit_runs(const struct record *record, run_visitor *visit, void *data);

/* The same, with the copies and memsets of graphs. */
size_t visit_runs_and_copies(const struct record *record, run_visitor *visit, void *data);

/* Only the launches that are not known to have finished, but with each repeat of a graph. Where
 * that would take too long, a repeat stands for its graph, as if its nodes were lost. */
void visit_unfinished_runs(const struct record *record, run_visitor *visit, void *data);

/* Has it dropped launches that may not have finished? */
bool has_forgotten_runs(const struct record *record);

/* `launch` is as in struct failed_call. */
bool find_run(const struct record *record, uint64_t launch, struct run *run);

/* Fills in the threads that have waited at least that long. */
void find_waiters(const struct record *record, long long now, long long least_ms,
                  struct hang *hang);

/* The buffers and the arrays, live or not. Returns their count. */
size_t list_blocks(const struct record *record, struct block blocks[MAX_BLOCKS]);

bool takes_memory_of(const struct record *record, enum object_kind kind, uint8_t context,
                     int device, bool shares_host_memory);

/* The memory of one GPU's buffers, by where they were allocated. Where the GPU shares the host's,
 * managed and pinned buffers count too. */
enum { MAX_HOLDERS = 3 };
struct holdings {
    uint64_t bytes;
    size_t count;
    struct holder {
        uint64_t bytes; /* 0 past the last */
        size_t count;
        size_t freed_count; /* as far as the record goes back */
        uint32_t site;
    } largest[MAX_HOLDERS];
};
struct holdings count_holdings(const struct record *record, int device, bool shares_host_memory);

#endif
