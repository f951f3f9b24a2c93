/* The lines that torch.compile made a kernel from. The script that launches its kernels lists each
 * one's operations in a comment, and the graph in its cache has a line for each operation. */
#ifndef FRAMEWORKS_INDUCTOR_H
#define FRAMEWORKS_INDUCTOR_H

#include <stdbool.h>
#include <stddef.h>

enum { MAX_COMPILED_LINES = 8 };

struct compiled_lines {
    size_t count;
    bool is_cut;
    struct compiled_line {
        char file[512];
        char function[128];
        int line;
        bool is_indexing; /* by a tensor's values */
    } each[MAX_COMPILED_LINES];
};

/* For the launch at that line of a generated script. There are none if anything is in doubt. */
void find_compiled_lines(const char *script, int line, struct compiled_lines *lines);

/* Each kernel has a file of its own. `name` is left alone if that cannot be read. */
void name_compiled_kernel(const char *file, char *name, size_t size);

#endif
