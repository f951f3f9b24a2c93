/* The forms in which a program gives the driver its kernels: a fatbin, a cubin, or PTX. */
#ifndef AGENT_CODE_FATBIN_H
#define AGENT_CODE_FATBIN_H

#include "simulator/code.h"

enum image_form { FORM_PTX, FORM_CUBIN, FORM_FATBIN };

struct image_bytes {
    const unsigned char *start;
    size_t size;
    enum image_form form;
    bool is_static; /* it has the wrapper that nvcc gives those in a module */
};

/* For an image that the driver has accepted. */
struct image_bytes measure_image(const void *image);

/* The code that runs on a GPU of that architecture, as 90 for sm_90, or that was compiled from the
 * PTX that runs there. NULL if there is none. */
struct kernel_code *find_code_in_fatbin(struct image_bytes fatbin, int architecture,
                                        const char *symbol);

#endif
