/* Why does CUDA not work in this process? */
#ifndef CUCHECK_DOCTOR_H
#define CUCHECK_DOCTOR_H

#include "site.h"

CUCHECK_BEGIN_C_

typedef enum cucheck_severity {
    CUCHECK_SEVERITY_OK = 0,
    CUCHECK_SEVERITY_WARNING = 1,
    CUCHECK_SEVERITY_PROBLEM = 2
} cucheck_severity;

/* Only the library makes these; later versions may append members. No string is NULL. */
typedef struct cucheck_finding {
    cucheck_severity severity;
    const char *topic; /* "module", "driver", "device", "libraries" or "process" */
    const char *text;  /* what was observed */
    const char *fix;   /* "" when nothing is wrong */
} cucheck_finding;

/* The finding lasts until the callback returns. */
typedef void (*cucheck_finding_callback)(const cucheck_finding *finding, void *data);

/* Examines the kernel module, the driver, the devices and the CUDA libraries that this process
 * has loaded. Calls `callback`, which may be NULL, for each finding, the root problem first, and
 * returns the number of problems. It initialises the driver but makes no context: call it after
 * any fork and any change to CUDA_VISIBLE_DEVICES. It hangs if the driver does. */
#define cucheck_doctor(callback, data) \
    cucheck_doctor_(CUCHECK_HERE_("cucheck_doctor()"), callback, data)

CUCHECK_API int cucheck_doctor_(const cucheck_site *site, cucheck_finding_callback callback,
                                void *data);

CUCHECK_END_C_

#endif
