/* The inside of a `struct kernel_code`: a kernel and the functions that it calls, decoded. */
#ifndef SIMULATOR_PROGRAM_H
#define SIMULATOR_PROGRAM_H

#include "simulator/code.h"
#include "simulator/op.h"

#define NO_OP UINT32_MAX

enum { ADDRESS_BANK = 4 };

struct region;

struct kernel_code {
    unsigned sm;
    uint32_t count;
    struct op *ops;    /* the last one is an OP_UNKNOWN */
    uint32_t *targets; /* of the indirect branches */
    uint32_t target_count;

    uint32_t first_parameter; /* its offset in constant bank 0, or 0 */
    uint32_t parameter_size;
    uint32_t cluster[3];     /* zeros unless the source fixes it */
    unsigned char *literals; /* constant bank 2, which only the compiler fills */
    uint32_t literal_size;

    uint32_t variable_count;
    struct variable {
        uint32_t entry; /* its offset in constant bank 4 */
        bool is_managed;
        char *symbol;
    } variables[MAX_VARIABLES];

    /* What flow.c finds, for each op. */
    uint32_t *rejoins;                 /* the first op that all paths from it pass, or NO_OP */
    bool *is_doomed;                   /* all paths from it end in a trap or a failed assert */
    _Atomic(struct region *) *regions; /* each is made when it is first needed */

    struct code_traits traits;
    bool waits_for_kernel;
    bool shares_writes; /* a thread may write global memory, and then meet others or fence */
};

/* Fills in all up to the variables. On failure, the caller still frees what was allocated. */
bool link_kernel(struct kernel_code *code, const void *cubin, size_t size, const char *symbol);

#endif
