/* What may be only spare room is no longer in doubt once the host's own code reads it. Call these
 * without the lock. */
#ifndef AGENT_UNWRITTEN_HOST_READS_H
#define AGENT_UNWRITTEN_HOST_READS_H

#include "intercept/copy_ends.h"
#include "protocol/finding.h"

/* `address` is of a word that the use accounts for, in the rows that a download has filled. False
 * if a read could not be seen. One that is presumed is reported even if none is seen, unless the
 * bytes are still untouched at the next launch. */
bool await_read_of_download(const struct unwritten_use *use, const struct rows *rows,
                            uint64_t address, bool is_presumed_read);

/* Before the GPU may be given pageable memory, and at the end of the process or of a test. */
void stop_awaiting_downloads(bool is_launch);

/* For a kernel's result in managed memory. */
void await_read_of_managed(const struct unwritten_use *use, uint64_t address, uint32_t value);

#endif
