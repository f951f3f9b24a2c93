/* The fake driver's memory is the host's, so the kernel can say whether an address is readable. */
#ifndef IS_MAPPED_H
#define IS_MAPPED_H

#include "support/require.h"

#include <cuda.h>
#include <stdbool.h>
#include <unistd.h>

static inline bool is_mapped(CUdeviceptr address)
{
    int ends[2];
    REQUIRE(pipe(ends) == 0);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const bool is_readable = write(ends[1], (const void *)address, 1) == 1;
    close(ends[0]);
    close(ends[1]);
    return is_readable;
}

#endif
