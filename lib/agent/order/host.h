/* Races between work on the GPU and the host, in pinned and managed memory. Call these without the
 * lock. */
#ifndef AGENT_ORDER_HOST_H
#define AGENT_ORDER_HOST_H

#include "agent/accesses/work.h"
#include "agent/order/old_contents.h"

/* Call it once, before anything is hooked. */
void prepare_host_races(void);

struct planned_watch {
    struct host_watch watch;
    struct work *work;
    struct buffer_name buffer;
    struct old_contents *old;
    uint8_t context;
    bool is_managed;
};

/* It may take the old contents, and leave NULL. False if the memory cannot be watched. */
bool begin_watch(struct planned_watch *planned);
bool has_spare_watches(void);

/* Has other work been queued behind any whose watch starts in those bytes? */
bool has_work_since_watch(const struct host_watch *watch);

/* Once the host's clock has advanced, by a wait or by a query. */
void end_finished_watches(bool has_blocked);

void end_watches_in(uint64_t start, uint64_t size);

/* Has the host been seen to poll for a copy or a kernel's write? */
bool does_host_poll(void);

#endif
