/* The objects that have been made, and not yet freed. */
#ifndef AGENT_LEAKS_LEDGER_H
#define AGENT_LEAKS_LEDGER_H

#include "protocol/leak.h"

#include <stddef.h>

/* Objects of different families may have one address. */
enum object_family { BY_ADDRESS, BY_HANDLE };

struct ledger_entry {
    struct ledger_entry *next;
    uint64_t key;
    enum object_family family;
    uint8_t context;
    bool is_borrowed; /* a graph that is being captured into, and that belongs to another */
    struct leak object;
};

/* It takes over an entry from malloc, which replaces any with that key. */
void ledger_add(struct ledger_entry *entry);

/* Takes it out, for the caller to free or to add again. NULL if there is none. */
struct ledger_entry *ledger_take(enum object_family family, uint64_t key);

void ledger_drop_context(uint8_t context);

/* For a forked child, which has no part in its parent's objects. */
void ledger_forget(void);

/* Sums them by site and kind, the largest first. The caller frees the list. */
struct leak *ledger_sum(size_t *count);

#endif
