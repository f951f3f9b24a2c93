/* Unwritten memory that reaches the host, as it is or as a result. */
#ifndef AGENT_UNWRITTEN_DOWNLOADS_H
#define AGENT_UNWRITTEN_DOWNLOADS_H

#include "agent/accesses/work.h"

/* Call it without the lock, once the download is queued. It may wait for one that is not done. */
void check_download(const struct work *work, CUstream stream, bool is_done);

#endif
