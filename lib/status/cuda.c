/* The runtime and the driver share most codes, and so one list. */
#include "status/table.h"

#define SKIP(...)
#define KEEP(...) ROW(__VA_ARGS__),

#define HINT_FIND_KERNEL                                                                         \
    "to find the kernel and its line, build with -lineinfo and run under `cucheck run`, or set " \
    "CUCHECK_BLAME=1"
#define HINT_MPS "check nvidia-cuda-mps-control and the logs in CUDA_MPS_LOG_DIRECTORY"

static const struct status_row runtime_rows[] = {
#define BOTH(code, runtime, driver, ...) KEEP(code, runtime, __VA_ARGS__)
#define RUNTIME KEEP
#define DRIVER SKIP
#include "status/cuda_rows.inc"
#undef BOTH
#undef RUNTIME
#undef DRIVER
};

static const struct status_row driver_rows[] = {
#define BOTH(code, runtime, driver, ...) KEEP(code, driver, __VA_ARGS__)
#define RUNTIME SKIP
#define DRIVER KEEP
#include "status/cuda_rows.inc"
};

LIBRARY(CUCHECK_LIB_CUDA, "CUDA runtime", runtime_rows, CUDA_ITSELF, "", "", 0);
LIBRARY(CUCHECK_LIB_DRIVER, "CUDA driver", driver_rows, CUDA_ITSELF, "", "", 0);
