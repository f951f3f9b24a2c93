/* What a dump's tables say about the fault. */
#ifndef DUMP_FAULT_H
#define DUMP_FAULT_H

#include "dump/core_file.h"

enum { MAX_CALL_DEPTH = 16 };

struct fault {
    uint64_t pc;       /* within the faulting instruction; 0 if unknown */
    size_t warps_here; /* faulting warps still on the GPU, at `pc` and in all */
    size_t warps;
    struct block_entry block;
    struct grid_entry grid;
    struct lane_entry lane;
    size_t call_depth;
    uint64_t return_pcs[MAX_CALL_DEPTH]; /* of `lane`, innermost first */
    size_t lane_table; /* these sections, and that entry, lead to the rest of the warp and grid */
    size_t grid_table;
    size_t grid_index;
    struct device_entry device;
    char device_name[128];
    char exception_words[256]; /* the driver's; may be "" */
    uint32_t exception;        /* EXCEPTION_NONE for a trap */
    bool has_block;            /* false if the warp had finished */
    bool is_exact;             /* the GPU itself gave `pc` */
    bool has_grid;
    bool has_thread;
    bool has_device;
};

/* Zero it. Used again, it remembers its device's table of grids, which takes long to find. */
struct warp_finder {
    size_t grid_table;
    size_t grid_index;
    size_t device;
    bool has_block;
    bool has_grid;
    struct block_entry block;
    struct grid_entry grid;
    unsigned sm; /* 90 for sm_90 */
};

/* Climbs from a table of warps to its block, grid and device. False if it finds no grid. */
bool find_warps_launch(struct core_file *core, size_t warp_table, struct warp_finder *finder);

#define NO_FAULT_RECORDED "it records no fault"
#define NO_FAULT_FROM_OLD_DRIVER \
    NO_FAULT_RECORDED            \
    ", and a driver before 555, like this one, keeps none of a warp that has finished"

/* False, with core->problem set, if the dump is damaged or records no fault. */
bool find_fault(struct core_file *core, struct fault *fault);

#endif
