/* The images that the program's libraries and modules were loaded from. */
#ifndef AGENT_CODE_IMAGES_H
#define AGENT_CODE_IMAGES_H

#include "intercept/call.h"
#include "simulator/code.h"

/* After a call that has loaded one, or has given another handle for its code. */
void note_image(const struct driver_call *call);
void forget_image(const void *handle);

/* A graph's node names a library's kernel by its function, which the program never asked for. */
void note_captured_kernel(CUkernel kernel);

/* It lasts while its kernels can be launched. NULL if it is not known. */
struct image;
struct image *image_of_kernel(CUfunction handle, bool is_of_library);

/* These two take NULL too. The module is the one that holds the image, or else that loaded it. */
uint64_t serial_of_image(const struct image *image);
const char *module_of_image(const struct image *image);

struct kernel_code *find_code_in_image(struct image *image, const char *symbol);

#endif
