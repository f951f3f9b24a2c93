/* Order that CUDA's calls do not show.
 *
 * A signal is a point from which the host may learn how far a stream has got, as in a callback. A
 * gate is work that may wait for something unseen, such as a flag. The GPU writes a mark as it
 * comes to a signal or leaves a gate. Whatever they could have ordered is taken to be ordered. */
#ifndef AGENT_ACCESSES_SIGNALS_H
#define AGENT_ACCESSES_SIGNALS_H

#include "agent/accesses/clock.h"
#include "cuda/types.h"

/* All that the host may know to have finished. */
extern struct clock host_clock;

/* All that other ranks may know to have finished, and may pass on. */
extern struct clock peers_clock;

enum gate_kind { OPENED_BY_HOST, OPENED_BY_PEERS, OPENED_BY_ANY_WORK };

struct mark {
    uint32_t number;
    uint16_t place;
    uint8_t context;
};

/* The caller holds the lock for all but the last. */
struct mark add_signal(const struct clock *clock, uint8_t context);
struct mark add_gate(struct clock *clock, struct stamp stamp, enum gate_kind kind, uint8_t context);

/* Reads the marks, and brings the host's clock up to date. */
void follow_marks(void);

/* Adds to the clock whatever may have opened its gates. */
void settle_gates(struct clock *clock);

/* Is a gate with a serial in that range still closed? */
bool has_closed_gate(uint64_t first, uint64_t last);

bool queue_mark(CUstream stream, struct mark mark);

#endif
