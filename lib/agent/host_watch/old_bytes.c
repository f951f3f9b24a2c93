/* The GPU may write the flag or its neighbours at any time, so each change is one atomic swap. */
#include "agent/host_watch/old_bytes.h"

#include "intercept/event.h"

#include <stdatomic.h>

static struct {
    const void *reader; /* NULL if nothing is shown */
    _Atomic uint64_t *word;
    uint64_t mask; /* the flag's bits in that word */
    uint64_t old_bits;
    uint64_t true_bits;
} shown;

/* False if the flag does not hold `from`. */
static bool replace_bits(uint64_t from, uint64_t to)
{
    uint64_t word = *shown.word;
    while ((word & shown.mask) == from)
        if (from == to || atomic_compare_exchange_weak(shown.word, &word, word ^ from ^ to))
            return true;
    return false;
}

bool show_old_bytes(const struct host_watch *flag, const void *reader)
{
    const uint64_t offset = flag->start % sizeof *shown.word;
    if (shown.reader || offset + flag->size > sizeof *shown.word)
        return false;
    shown.word = (_Atomic uint64_t *)as_pointer(flag->start - offset);
    shown.mask = UINT64_MAX >> (64 - 8 * flag->size) << 8 * offset;
    shown.old_bits = flag->old_bytes << 8 * offset & shown.mask;
    shown.true_bits = *shown.word & shown.mask;
    if (replace_bits(shown.true_bits, shown.old_bits))
        shown.reader = reader;
    return shown.reader != NULL;
}

bool stop_showing_old_bytes(const void *reader)
{
    if (shown.reader != reader)
        return false;
    shown.reader = NULL;
    return replace_bits(shown.old_bits, shown.true_bits);
}

void restore_true_bytes_in(struct span pages)
{
    if (shown.reader && span_holds(pages, (uintptr_t)shown.word))
        stop_showing_old_bytes(shown.reader);
}
