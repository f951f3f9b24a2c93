/* The buffers of the operations that this thread has given NCCL, until NCCL has launched them. Its
 * kernels cannot be simulated, so the check `order` goes by these. */
#ifndef AGENT_COLLECTIVES_OPERANDS_H
#define AGENT_COLLECTIVES_OPERANDS_H

#include "intercept/call.h"
#include "protocol/collectives.h"

/* Bytes that the operation is sure to touch, on any rank. */
struct operands {
    uint64_t stream; /* as it was given */
    uint32_t site;
    uint64_t source; /* these two are 0 if there is none */
    uint64_t destination;
    uint64_t size;
};

void note_operands(const struct driver_call *call, const struct collective *operation);
void drop_pending_operands(void);

/* NULL past the last. */
const struct operands *pending_operands(size_t index);

#endif
