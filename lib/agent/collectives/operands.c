#include "agent/collectives/operands.h"

#include "frameworks/nccl.h"

enum { MOST_OPERATIONS = 8 };

static _Thread_local struct {
    size_t count;
    struct operands each[MOST_OPERATIONS];
} pending;

/* What an operation with a root touches depends on the rank, so it is left out. */
void note_operands(const struct driver_call *call, const struct collective *operation)
{
    const uint64_t first = call->arguments[0];
    const uint64_t second = call->arguments[1];
    struct operands operands = {operation->stream, operation->site,
                                .size = operation->count * size_of_nccl_type(operation->type)};
    if (operation->kind == ALL_REDUCE || operation->kind == REDUCE_SCATTER ||
        operation->kind == ALL_GATHER || operation->kind == ALL_TO_ALL) {
        operands.source = first;
        operands.destination = operation->kind == ALL_GATHER && first == second ? 0 : second;
    } else if (operation->kind == SEND) {
        operands.source = first;
    } else if (operation->kind == RECEIVE) {
        operands.destination = first;
    }
    if (operands.size && pending.count < MOST_OPERATIONS)
        pending.each[pending.count++] = operands;
}

void drop_pending_operands(void)
{
    pending.count = 0;
}

const struct operands *pending_operands(size_t index)
{
    return index < pending.count ? &pending.each[index] : NULL;
}
