/* The end of a guarded buffer: once the GPU has done with it, its pattern is checked and it is
 * unmapped. */
#ifndef AGENT_GUARD_RELEASE_H
#define AGENT_GUARD_RELEASE_H

#include "agent/guard/buffer.h"

/* The first waits a while, so that the program's next kernel finds the buffer unmapped. The last
 * leaves it mapped, as a spare. */
enum release_way { WAIT_AND_UNMAP, UNMAP, KEEP_MAPPED };

/* Ends a held buffer behind the stream's work. It is the caller's again if this fails. */
CUresult release_after(struct buffer *buffer, struct guard_context *context, CUstream stream,
                       enum release_way way);

/* Ends the freed buffers that the GPU has done with. */
void finish_releases(void);

/* Also the idle ones. */
void check_live_buffers(void);

void drop_buffers_of_ended_contexts(void);

#endif
