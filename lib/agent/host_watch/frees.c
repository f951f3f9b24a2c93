#include "agent/host_watch/frees.h"

#include "agent/host_watch/first_read.h"
#include "intercept/imports.h"
#include "intercept/lookup.h"

#include <gnu/lib-names.h>
#include <malloc.h>
#include <string.h>

static void (*next_free)(void *block);
static void *(*next_realloc)(void *block, size_t size);

static void leave_block(void *block)
{
    if (block && is_any_read_awaited())
        stop_awaiting_reads_in((uintptr_t)block, malloc_usable_size(block));
}

static void programs_free(void *block)
{
    leave_block(block);
    next_free(block);
}

static void *programs_realloc(void *block, size_t size)
{
    leave_block(block);
    return next_realloc(block, size);
}

void prepare_frees(void)
{
    void *const found = find_definition("free");
    if (found != look_in(LIBC_SO, "free"))
        return;
    next_free = __extension__(__typeof__(next_free)) found;
    next_realloc = __extension__(__typeof__(next_realloc)) find_definition("realloc");
}

bool are_frees_heard(void)
{
    return next_free && next_realloc;
}

void *choose_free_import(const char *symbol, void *bound)
{
    if (next_free && strcmp(symbol, "free") == 0)
        return REPLACING(free, programs_free);
    if (next_realloc && strcmp(symbol, "realloc") == 0)
        return REPLACING(realloc, programs_realloc);
    return NULL;
}
