/* The pattern in a buffer's slack. */
#ifndef AGENT_GUARD_PATTERN_H
#define AGENT_GUARD_PATTERN_H

#include "agent/guard/buffer.h"
#include "protocol/notice.h"

/* With no stream, it waits until the pattern is there. With an array's own stream it need not,
 * since that orders the looks at the pattern too; any other look must call `await_pattern` first.
 */
void fill_slack(struct guard_context *context, struct buffer *buffer, CUstream stream);
bool await_pattern(struct guard_context *context, const struct buffer *buffer);

/* Queues a look at the pattern. False if it cannot, and `check_slack` must then read all of it. */
bool queue_inspection(struct guard_context *context, const struct buffer *buffer, CUstream stream);

/* Has an earlier look found a change, in this buffer or in one that shares its flag? */
bool may_be_damaged(const struct buffer *buffer);

/* After a look has run. Reports any damage, and then returns false. */
bool check_slack(struct guard_context *context, const struct buffer *buffer, bool was_inspected);

/* `bytes` holds the slack that begins at `start`. */
struct damaged_span find_changes(const unsigned char *bytes, CUdeviceptr start, size_t size);

#endif
