/* Bytes of global memory that a launch is certain to touch. They are found by running some of its
 * threads on the CPU, so a footprint may lack accesses, but has none that the GPU does not make. */
#ifndef SIMULATOR_FOOTPRINT_H
#define SIMULATOR_FOOTPRINT_H

#include "protocol/parameters.h"
#include "simulator/code.h"

enum memory_content { MEMORY_UNKNOWN, MEMORY_KNOWN, MEMORY_UNWRITTEN };

/* Global memory as the launch begins. */
struct memory_view {
    void *context;
    enum memory_content (*read)(void *context, uint64_t address, void *bytes, size_t size);
};

struct simulated_launch {
    const struct kernel_code *code;
    struct shape shape;
    uint32_t cluster[3]; /* zeros if the launch gave none */
    const unsigned char *arguments;
    size_t argument_size;
    const uint64_t *variables;        /* the address of each of the code's, or 0; NULL for none */
    const struct memory_view *memory; /* NULL if all of it is unknown */
};

enum access_kind { ACCESS_READ, ACCESS_WRITE, ACCESS_ATOMIC };

enum { MAX_ACCESS_SIZE = 2048 }; /* a longer copy is reported in parts */

struct access {
    uint64_t address;
    uint32_t size;
    uint32_t instruction; /* its offset in the kernel; one in a function apart lies past the end */
    uint32_t block[3];
    uint32_t thread[3];
    uint8_t kind;
    bool is_strong;        /* volatile, atomic, or with a stated memory order */
    bool may_follow_poll;  /* this thread or another may have waited for a flag first */
    bool may_follow_wait;  /* or for the kernel in front, as cudaGridDependencySynchronize does */
    bool follows_trigger;  /* this thread may have let the next kernel start */
    bool may_follow_write; /* for a read: the same launch may have written those bytes first */
    bool is_unwritten;     /* for a read or an atomic: the view called them MEMORY_UNWRITTEN */
    bool is_sum;           /* for an atomic: it adds an integer */
    bool has_value;        /* for a write: `value` has its first 8 bytes or fewer */
    uint64_t value;
    uint64_t computed_from; /* unwritten bytes that a stored or added value depends on, or 0 */
    bool is_copy;           /* and it holds them unchanged */
};

struct footprint {
    size_t count;
    struct access *each; /* by address */
    bool is_cut;         /* it had to give up on part of a thread */

    /* The first read of unwritten bytes, with no write by the launch before it, whose value became
     * an address in global memory; or size 0. */
    struct access wild_index;
};

/* Runs the first and the last threads, and a sample of the others, for about `steps` instructions
 * in all. NULL if there is no memory. */
struct footprint *sample_footprint(const struct simulated_launch *launch, uint64_t steps);
void free_footprint(struct footprint *footprint);

/* Adds the thread that makes that access, and the first of its block, which may store a total. */
void add_to_footprint(struct footprint *footprint, const struct simulated_launch *launch,
                      const struct access *access, uint64_t steps);

/* Some bytes, as one launch addresses them. */
struct launch_window {
    const struct simulated_launch *launch;
    const struct footprint *footprint;
    uint64_t start;
    uint64_t size;
};

/* These look in the footprints first, and then run the threads that seem likely to hit. */
typedef bool access_test(const struct access *access, void *context);
bool find_access(const struct launch_window *window, access_test *is_wanted, void *context,
                 uint64_t steps, struct access *found);

/* Two accesses that have a byte in common, at the same offset in two windows of one size. */
typedef bool pair_test(const struct access *first, const struct access *second, void *context);
bool find_access_pair(const struct launch_window windows[2], pair_test *is_wanted, void *context,
                      uint64_t steps, struct access found[2]);

/* Would the blocks that a larger grid adds make a plain write into the window? The kernel's own
 * bounds must also keep still further blocks from writing past the window's end. The grid is
 * rounded down if it lacks only one block, of which just a part is within those bounds. */
enum grid_shortage { GRID_NOT_SHORT, GRID_SHORT, GRID_ROUNDED_DOWN };
enum grid_shortage find_grid_shortage(const struct launch_window *window, uint64_t steps);

#endif
