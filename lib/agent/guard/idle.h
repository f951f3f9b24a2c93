/* The lists of idle buffers: freed, still mapped, and perhaps still in use by queued work. The next
 * allocation of the same size on the same stream takes one with no call of the driver. */
#ifndef AGENT_GUARD_IDLE_H
#define AGENT_GUARD_IDLE_H

#include "agent/guard/pages.h"

/* Takes over a held buffer. */
void add_idle(struct buffer *buffer);

/* The rest return a held buffer, or NULL. This one prefers the buffer that had the same block, as
 * the cache did. The framework's other streams have finished all work before `finished_tick()`. */
struct buffer *take_idle(const struct buffer_request *request, uint16_t queue,
                         uint64_t (*finished_tick)(uint16_t queue));

/* The oldest, if it has been idle for at least that many requests. */
struct buffer *take_oldest_idle(uint64_t least_age);

uint64_t longest_age_at_reuse(void);
size_t count_idle(void);
size_t idle_bytes_on(int device);

#endif
