/* Kernels that read unwritten memory, and what they make of it. Call these without the lock. */
#ifndef AGENT_UNWRITTEN_READS_H
#define AGENT_UNWRITTEN_READS_H

#include "agent/accesses/device_bytes.h"
#include "agent/accesses/work.h"

/* For bytes that were read from the GPU. */
bool are_bytes_unwritten(struct device_bytes *memory, uint64_t address, size_t size);

/* Before the launch, with its footprint: NULL unless it reads unwritten memory. An index that leads
 * out of all buffers is reported at once, since the kernel is about to fault. */
struct suspicion;
struct suspicion *suspect_launch(const struct work *work, const struct footprint *footprint,
                                 struct device_bytes *memory);

/* After it: waits for the kernel, notes its results, and frees the suspicion. */
void follow_suspicion(struct suspicion *suspicion, const struct work *work, CUstream stream,
                      bool is_queued);

#endif
