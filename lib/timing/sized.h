#ifndef TIMING_SIZED_H
#define TIMING_SIZED_H

#include <string.h>

/* Copies between two versions of a struct that grows at its end; members not in `from` are zero. */
static inline void copy_sized(void *to, size_t to_size, const void *from, size_t from_size)
{
    memset(to, 0, to_size);
    memcpy(to, from, from_size < to_size ? from_size : to_size);
}

#endif
