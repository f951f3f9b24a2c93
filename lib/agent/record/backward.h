/* PyTorch runs backward on threads of its own, whose stacks have none of the script's frames. This
 * tells a site which node it is in, where that was made, and who called backward. */
#ifndef AGENT_RECORD_BACKWARD_H
#define AGENT_RECORD_BACKWARD_H

#include <stdbool.h>
#include <stdint.h>

struct backward_step {
    const void *node_type;
    uint32_t forward_site; /* 0 if unknown */
    uint32_t caller_site;
    const void *python_position; /* the thread's own as the node began */
    uint64_t fingerprint;
};

/* Starts to follow the engine, if it is loaded. Calls no loader, and does nothing the second time.
 * `take_site` saves the calling thread's Python frames, and gives 0 if it has none. */
void follow_backward(uint32_t (*take_site)(void));
bool is_following_backward(void);

/* The calling thread's, or NULL. */
const struct backward_step *current_backward_step(void);

#endif
