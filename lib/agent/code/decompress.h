/* Unpacking with the system's libzstd or liblz4. */
#ifndef AGENT_CODE_DECOMPRESS_H
#define AGENT_CODE_DECOMPRESS_H

#include <stddef.h>

enum compression { ZSTANDARD, LZ4 };

/* For the caller to free. NULL without that library, or if the result has another size. */
void *decompress(enum compression compression, const void *packed, size_t packed_size, size_t size);

#endif
