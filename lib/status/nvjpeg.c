/* Names only: checkCudaErrors has always printed them. */
#include "status/table.h"

#define NAME(code, name) \
    ROW(code, name, UNKNOWN, "a status of nvJPEG", "see the function's entry in nvJPEG's manual")

static const struct status_row rows[] = {
    SUCCESS_ROW(NVJPEG_STATUS_SUCCESS),
    NAME(1, NVJPEG_STATUS_NOT_INITIALIZED),
    NAME(2, NVJPEG_STATUS_INVALID_PARAMETER),
    NAME(3, NVJPEG_STATUS_BAD_JPEG),
    NAME(4, NVJPEG_STATUS_JPEG_NOT_SUPPORTED),
    NAME(5, NVJPEG_STATUS_ALLOCATOR_FAILURE),
    NAME(6, NVJPEG_STATUS_EXECUTION_FAILED),
    NAME(7, NVJPEG_STATUS_ARCH_MISMATCH),
    NAME(8, NVJPEG_STATUS_INTERNAL_ERROR),
    NAME(9, NVJPEG_STATUS_IMPLEMENTATION_NOT_SUPPORTED),
    NAME(10, NVJPEG_STATUS_INCOMPLETE_BITSTREAM),
};

LIBRARY(CUCHECK_LIB_NVJPEG_, "nvJPEG", rows, OFF_THE_GPU, "libnvjpeg", "nvjpeg::", 0);
