/* The guarded buffers that the CPU can reach: pinned and managed ones. So the CPU also writes and
 * reads their patterns, which needs no work on the GPU. */
#ifndef AGENT_GUARD_HOST_BUFFERS_H
#define AGENT_GUARD_HOST_BUFFERS_H

#include "agent/guard/contexts.h"

struct host_buffer {
    CUdeviceptr start;
    size_t size;
    CUdeviceptr block; /* the buffer with its slack */
    size_t block_size;
    struct guard_context *owner;
    CUdeviceptr substitute; /* for a pinned one, a small buffer with its flags from the driver */
    bool is_portable;
    bool is_managed;
    bool has_own_pages; /* for a managed one */
    bool has_pattern;
};

/* The one that the driver gives a buffer of that size. */
size_t usual_host_alignment(const struct guard_context *context, size_t size);

/* Writes its pattern, and keeps a copy of it. False if there is no room. */
bool add_host_buffer(const struct host_buffer *buffer);

bool copy_host_buffer_at(CUdeviceptr address, struct host_buffer *copy); /* not in its slack */
bool has_host_block_in(CUdeviceptr start, size_t size);
bool take_host_buffer(CUdeviceptr start, struct host_buffer *taken);

/* False if there is none. */
bool report_host_damage(const struct host_buffer *buffer);

/* While that runs, it may read a buffer that another thread has taken, whose memory must stay. */
void check_live_host_buffers(void);
bool is_checking_host_buffers(void);

/* Their patterns are checked no more. */
void distrust_managed_patterns(void);

void drop_host_buffers_of_ended_contexts(void (*forget)(const struct host_buffer *buffer));

#endif
