/* Memory that the GPU has done with, and whose pattern is whole. A new buffer takes that in place
 * of fresh memory, which is slow to get. */
#ifndef AGENT_GUARD_SPARES_H
#define AGENT_GUARD_SPARES_H

#include "agent/guard/buffer.h"

/* Ends a held buffer, whose pattern has been checked. Its memory may become a spare: with its
 * addresses, if `may_stay_mapped`. */
void delete_buffer(struct buffer *buffer, bool may_stay_mapped);

/* A held buffer with as many pages as `wanted`, and its layout if there is one; or NULL. Its
 * `mapping` is 0 unless it has stayed mapped. */
struct buffer *take_spare(const struct buffer *wanted, size_t front);

/* False if there were none. */
bool drop_spares(void);

#endif
