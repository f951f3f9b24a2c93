/* Reading a few pages of the GPU's memory, as the next work on a stream will find them. Call these
 * without the lock. */
#ifndef AGENT_ACCESSES_DEVICE_BYTES_H
#define AGENT_ACCESSES_DEVICE_BYTES_H

#include "cuda/types.h"

#include <stdbool.h>

struct device_bytes;

/* NULL if there is no memory. The first read waits for the stream. */
struct device_bytes *open_device_bytes(CUstream stream);
void close_device_bytes(struct device_bytes *reader);

/* False if they are in no buffer on the GPU, or too many pages have been read. */
bool read_device_bytes(struct device_bytes *reader, uint64_t address, void *bytes, size_t size);

/* The first aligned place in that range that holds the word, or 0. */
uint64_t find_device_word(struct device_bytes *reader, uint64_t start, uint64_t end, uint32_t word);

#endif
