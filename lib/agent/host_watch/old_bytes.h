/* Showing one instruction what some bytes held before the work wrote them. Call these with the lock
 * held, and their page open. */
#ifndef AGENT_HOST_WATCH_OLD_BYTES_H
#define AGENT_HOST_WATCH_OLD_BYTES_H

#include "agent/host_watch/host_watch.h"
#include "agent/host_watch/span.h"

/* Those on the page of the first. False if they cannot be shown. */
bool show_old_bytes(const struct old_bytes *old, const void *reader);

/* Puts the true bytes back. False if the reader may have seen other bytes than the old ones. */
bool stop_showing_old_bytes(const void *reader);

/* The same, for any reader, as the watch on those pages ends. */
void restore_true_bytes_in(struct span pages);

#endif
