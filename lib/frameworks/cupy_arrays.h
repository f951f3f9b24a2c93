/* Giving the program a guarded buffer for each CuPy array, while the pool sees only its chunks.
 * These need the GIL. */
#ifndef FRAMEWORKS_CUPY_ARRAYS_H
#define FRAMEWORKS_CUPY_ARRAYS_H

#include <stdbool.h>
#include <stdint.h>

bool prepare_to_move_cupy_arrays(void);

/* `pointer` is the MemoryPointer that a pool has just made, for a chunk at `block`. */
void move_cupy_array(void *pointer, uint64_t block, uint64_t size);

/* Changes the address that a MemoryPointer or a PooledMemory holds. */
void replace_cupy_address(void *object, uint64_t address, uint64_t replacement);

#endif
