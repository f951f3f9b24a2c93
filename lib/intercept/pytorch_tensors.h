/* Giving the program a guarded buffer for each tensor, while PyTorch's cache sees only its blocks.
 */
#ifndef INTERCEPT_PYTORCH_TENSORS_H
#define INTERCEPT_PYTORCH_TENSORS_H

#include <link.h>
#include <stdbool.h>
#include <stddef.h>

#define PYTORCH_ALLOCATOR_FILE "libc10_cuda.so"

/* `functions` is the allocator's table of virtual ones. False, with nothing changed, if that is not
 * as expected. */
bool prepare_to_move_tensors(const struct dl_phdr_info *module, void *const *functions);

/* Would a tensor that is allocated now be moved? */
bool are_tensors_movable(void);

/* `pointer` is the c10::DataPtr that the allocator has just made for a block of its cache. */
void move_tensor(void *pointer, size_t size);

#endif
