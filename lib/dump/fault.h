/* What a dump's tables say about the fault. */
#ifndef DUMP_FAULT_H
#define DUMP_FAULT_H

#include "dump/core_file.h"

enum { MAX_CALL_DEPTH = 16 };

struct fault {
    uint32_t exception; /* EXCEPTION_NONE for a trap */
    uint64_t pc;        /* within the faulting instruction; 0 if unknown */
    size_t warps_here;  /* faulting warps still on the GPU, at `pc` and in all */
    size_t warps;

    bool has_block; /* false if the warp had finished */
    struct block_entry block;
    bool has_grid;
    struct grid_entry grid;
    bool has_thread;
    struct lane_entry lane;
    size_t call_depth;
    uint64_t return_pcs[MAX_CALL_DEPTH]; /* of `lane`, innermost first */

    bool has_device;
    struct device_entry device;
    char device_name[128];
};

/* False, with core->problem set, if the dump is damaged or records no fault. */
bool find_fault(struct core_file *core, struct fault *fault);

#endif
