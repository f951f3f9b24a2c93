/* The functions inlined at an address, from .debug_info. For host and device code alike. */
#ifndef SYMBOLS_INLINE_CHAIN_H
#define SYMBOLS_INLINE_CHAIN_H

#include "symbols/names.h"

#include <elfutils/libdw.h>

enum { MAX_INLINE_DEPTH = 32 };

/* Outermost first. Each has the line that is current in it; unknown strings are NULL. */
struct chain {
    size_t depth;
    struct link {
        const char *name;
        const char *file;
        int line;
    } links[MAX_INLINE_DEPTH];
};

/* Adds to an empty chain. The strings are `dwarf`'s. */
void read_inline_chain(Dwarf *dwarf, Dwarf_Addr pc, struct chain *chain);

/* Visits a copy of `bare` for each link, innermost first; an empty chain counts as one link. */
bool visit_chain(const struct chain *chain, const cucheck_frame *bare, frame_visitor *visit,
                 void *data);

#endif
