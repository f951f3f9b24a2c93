/* Translators: what a status means. They need no GPU, driver or CUDA header, may be called from
 * any thread, and never return NULL. The caller frees nothing. */
#ifndef CUCHECK_STATUS_H
#define CUCHECK_STATUS_H

#include "base.h"

CUCHECK_BEGIN_C_

typedef enum cucheck_library {
    CUCHECK_LIB_INVALID = -1,
    CUCHECK_LIB_SELF = 0, /* libcucheck's own cucheck_status */
    CUCHECK_LIB_CUDA = 1,
    CUCHECK_LIB_DRIVER = 2,
    CUCHECK_LIB_CUFFT = 3,
    CUCHECK_LIB_CUBLAS = 4,
    CUCHECK_LIB_CURAND = 5,
    CUCHECK_LIB_CUSOLVER = 6,
    CUCHECK_LIB_CUSPARSE = 7,
    CUCHECK_LIB_CUDNN = 8,
    CUCHECK_LIB_NCCL = 9,
    CUCHECK_LIB_NVRTC = 10,
    CUCHECK_LIB_NVJITLINK = 11,
    CUCHECK_LIB_NPP_ = 12, /* names only, for the drop-in headers */
    CUCHECK_LIB_NVJPEG_ = 13,
    CUCHECK_LIB_NVML = 14,  /* since 1.2 */
    CUCHECK_LIB_LAST_ = 255 /* leaves room for registered libraries */
} cucheck_library;

/* Later versions may add classes. */
typedef enum cucheck_class {
    CUCHECK_CLASS_UNKNOWN = 0,
    CUCHECK_CLASS_NOT_A_FAILURE = 1, /* success, "not ready", "in progress" */
    CUCHECK_CLASS_BAD_ARGUMENT = 2,
    CUCHECK_CLASS_BAD_STATE = 3, /* a valid call at the wrong time */
    CUCHECK_CLASS_OUT_OF_MEMORY = 4,
    CUCHECK_CLASS_SETUP = 5, /* the machine, the driver or the installation */
    CUCHECK_CLASS_UNSUPPORTED = 6,
    CUCHECK_CLASS_BAD_CODE = 7,      /* device code that does not compile or load */
    CUCHECK_CLASS_EXECUTION = 8,     /* work that was accepted, then failed */
    CUCHECK_CLASS_CONTEXT_FATAL = 9, /* only a new process can use CUDA again */
    CUCHECK_CLASS_SHUTDOWN = 10,
    CUCHECK_CLASS_INTERNAL = 11
} cucheck_class;

/* What libcucheck's own functions return. A failure has been reported already, so a check around
 * such a call adds only its policy: CUCHECK(cucheck_timer_stop(timer)) makes it fatal. */
typedef enum cucheck_status {
    CUCHECK_OK = 0,
    CUCHECK_PENDING = 1, /* no failure: the GPU has not got there yet */
    CUCHECK_ERROR_MISUSE = 2,
    CUCHECK_ERROR_CUDA = 3, /* cucheck_last_report() holds CUDA's status */
    CUCHECK_ERROR_SYSTEM = 4,
    CUCHECK_ERROR_BAD_DUMP = 5,
    CUCHECK_ERROR_CONDITION = 6, /* from CUT_SAFE_CALL and other drop-in checks of host code */
    CUCHECK_ERROR_SEGFAULT = 7,  /* these three are only in reports; since 1.1 */
    CUCHECK_ERROR_OVERRUN = 8,
    CUCHECK_ERROR_HANG = 9,
    CUCHECK_ERROR_GPU_FAULT = 10, /* these four are only in reports; since 1.2 */
    CUCHECK_ERROR_LEAK = 11,
    CUCHECK_ERROR_UNORDERED = 12,
    CUCHECK_ERROR_UNWRITTEN = 13
} cucheck_status;

/* Static strings. An unknown code gets fixed words that say so. */
CUCHECK_API const char *cucheck_name(cucheck_library library, int code);
CUCHECK_API const char *cucheck_description(cucheck_library library, int code);
CUCHECK_API const char *cucheck_hint(cucheck_library library, int code);
CUCHECK_API cucheck_class cucheck_classify(cucheck_library library, int code);
CUCHECK_API const char *cucheck_class_name(cucheck_class status_class);
CUCHECK_API const char *cucheck_library_name(cucheck_library library);

/* One line for a log: name, number, description. An unknown code shows its library and number.
 * The string lasts as long as the process, unless the process has translated over 256 different
 * unknown codes: such a line lasts until the thread has asked for eight more. */
CUCHECK_API const char *cucheck_string(cucheck_library library, int code);
CUCHECK_API const char *cucheck_cuda_string(int code);
CUCHECK_API const char *cucheck_driver_string(int code);
CUCHECK_API const char *cucheck_cufft_string(int code);
CUCHECK_API const char *cucheck_cublas_string(int code);
CUCHECK_API const char *cucheck_curand_string(int code);

/* Finds a status by its name, in any letter case. Returns its library and stores its number, or
 * returns CUCHECK_LIB_INVALID. */
CUCHECK_API cucheck_library cucheck_find_status(const char *name, int *code);

/* One row of a program's own table. This struct will not change. */
typedef struct cucheck_status_row {
    int code;
    cucheck_class status_class;
    const char *name;
    const char *description; /* may be NULL */
    const char *hint;        /* may be NULL */
} cucheck_status_row;

/* Copies a table whose code 0 means success, and returns its value for CUCHECK_AS and the
 * translators. A process may register 128 tables. On bad input, reports why and returns
 * CUCHECK_LIB_INVALID. */
CUCHECK_API cucheck_library cucheck_register_library(const char *name,
                                                     const cucheck_status_row *rows, size_t count);

CUCHECK_END_C_

#endif
