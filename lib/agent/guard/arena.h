/* The addresses of guarded buffers. They come in turn from one reserved range, so that one that is
 * unmapped stays so until all the rest has been used. */
#ifndef AGENT_GUARD_ARENA_H
#define AGENT_GUARD_ARENA_H

#include "agent/guard/buffer.h"

bool place_buffer(struct buffer *buffer, size_t granule); /* sets `mapping`, and adds it there */
void remove_buffer(struct buffer *buffer);
bool copy_buffer_at(CUdeviceptr address, struct buffer *copy); /* live, and holding the address */
bool copy_buffer_around(CUdeviceptr address, struct buffer *copy); /* its slack counts too */
struct buffer *hold_buffer(CUdeviceptr start);                     /* NULL unless it was live */
void set_state(struct buffer *buffer, enum buffer_state state);
void change_buffer(CUdeviceptr start,
                   void (*change)(struct buffer *buffer)); /* unless it is held */

/* Copies of the live and the idle ones, to be freed. */
struct buffer *list_buffers(size_t *count);

#endif
