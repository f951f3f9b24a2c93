/* What helper_cuda.h and helper_cuda_drvapi.h both define. Include those, not this. */
#ifndef CUCHECK_SAMPLES_H
#define CUCHECK_SAMPLES_H

#include "helper_string.h"

#ifndef MAX
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#endif

/* Rounds halves away from zero. */
static __inline__ int ftoi(float number)
{
    return CUCHECK_CAST_(int, CUCHECK_CAST_(double, number) + (number < 0 ? -0.5 : 0.5));
}

static __inline__ bool cucheck_report_capability_(const char *cucheck_prefix, int cucheck_number,
                                                  int cucheck_major, int cucheck_minor)
{
    const cucheck_device_ cucheck_device = CUCHECK_DEVICE_(cucheck_number);
    const bool cucheck_enough =
        cucheck_device.major > cucheck_major ||
        (cucheck_device.major == cucheck_major && cucheck_device.minor >= cucheck_minor);
    if (cucheck_enough)
        printf("%s Device %d: <%16s >, Compute SM %d.%d detected\n", cucheck_prefix, cucheck_number,
               cucheck_compat_architecture_(cucheck_device.major, cucheck_device.minor),
               cucheck_device.major, cucheck_device.minor);
    else
        printf("  No GPU device was found that can support CUDA compute capability %d.%d.\n",
               cucheck_major, cucheck_minor);
    return cucheck_enough;
}

static __inline__ int cucheck_announce_device_(int cucheck_wanted)
{
    const cucheck_device_ cucheck_device = CUCHECK_DEVICE_(cucheck_wanted);
    printf("GPU Device %d: \"%s\" with compute capability %d.%d\n\n", cucheck_device.number,
           cucheck_compat_architecture_(cucheck_device.major, cucheck_device.minor),
           cucheck_device.major, cucheck_device.minor);
    return cucheck_device.number;
}

#endif
