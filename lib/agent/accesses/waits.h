/* The checks' own waits for the GPU. Each has a time limit, since the work in the way may be
 * waiting for this very thread, and none gives the program any order. */
#ifndef AGENT_ACCESSES_WAITS_H
#define AGENT_ACCESSES_WAITS_H

#include "cuda/driver.h"

/* A wait for the context would break a capture. So it is done between these two, and a capture
 * begins there too. */
bool keep_captures_off(void);
void allow_captures(void);

/* For the work that the stream's next would follow. */
bool await_stream_briefly(CUstream stream);

/* For all of the current context's. Keep captures off meanwhile. */
bool await_context_briefly(void);

#endif
