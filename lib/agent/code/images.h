/* The images that the program's libraries and modules were loaded from. */
#ifndef AGENT_CODE_IMAGES_H
#define AGENT_CODE_IMAGES_H

#include "intercept/event.h"
#include "simulator/code.h"

/* After a call that has loaded one, or has given another handle for its code. */
void note_image(const struct event *event);
void forget_image(const void *handle);

/* It lasts while its kernels can be launched. NULL if it is not known. */
struct image;
struct image *image_of_kernel(CUfunction handle, bool is_of_library);

/* These two take NULL too. The path is empty unless the image is part of a module. */
uint64_t serial_of_image(const struct image *image);
const char *module_of_image(const struct image *image);

struct kernel_code *find_code_in_image(struct image *image, const char *symbol);

#endif
