/* What the host's memory held before some work was queued to write it. Of a large range, only the
 * two ends are kept. */
#ifndef AGENT_ORDER_OLD_CONTENTS_H
#define AGENT_ORDER_OLD_CONTENTS_H

#include "agent/host_watch/host_watch.h"

/* NULL if there is no memory. The others take that for contents that are not known. */
struct old_contents *copy_old_contents(uint64_t start, uint64_t size, bool is_managed);
void free_old_contents(struct old_contents *contents);

struct old_bytes old_bytes_from(const struct old_contents *contents, uint64_t address);

#endif
