/* The code between a branch and the place where its paths rejoin. */
#ifndef SIMULATOR_REGION_H
#define SIMULATOR_REGION_H

#include "simulator/program.h"

enum { PLACE_WORDS = (PLACES + 63) / 64 };

struct region {
    uint32_t rejoin; /* NO_OP if the paths only leave the function */
    uint16_t effects;
    bool is_loop;                 /* the branch may run again within it */
    bool writes_anywhere_locally; /* or else only between these offsets from the stack register */
    int32_t stack_start;
    int32_t stack_end;
    uint64_t reads[PLACE_WORDS]; /* of a wide operand, only the first word */
    uint64_t writes[PLACE_WORDS];
};

/* It belongs to the code. NULL if there is no memory. */
const struct region *region_after(const struct kernel_code *code, uint32_t branch);

#endif
