/* Where a buffer lies in its pages, and which buffers --guard=exact may move off cudaMalloc's
 * alignment. An array's size is a multiple of its element's, so it stays aligned for that. The size
 * of a library's scratch memory says nothing about what is in it. */
#ifndef AGENT_GUARD_ALIGNMENT_H
#define AGENT_GUARD_ALIGNMENT_H

#include "intercept/call.h"

bool is_made_by_vendor_library(const struct driver_call *call);

/* For the buffer that the call allocates: `usual`, or 1. */
size_t alignment_for(const struct driver_call *call, size_t size, size_t usual);

/* The slack before a buffer whose pages have `mapped` bytes. */
size_t front_in(size_t mapped, size_t size, size_t alignment);

#endif
