#include "status/table.h"

static const struct status_row rows[] = {
    SUCCESS_ROW(CURAND_STATUS_SUCCESS),
    ROW(100, CURAND_STATUS_VERSION_MISMATCH, SETUP,
        "the header and the library are of different versions",
        "compile and run against one toolkit; ldd shows which libcurand loads"),
    ROW(101, CURAND_STATUS_NOT_INITIALIZED, BAD_STATE, "the generator does not exist",
        "call curandCreateGenerator first, and check its status"),
    ROW(102, CURAND_STATUS_ALLOCATION_FAILED, OUT_OF_MEMORY,
        "the generator's state could not be allocated",
        "free device memory, or call curandGenerateSeeds before making large buffers"),
    ROW(103, CURAND_STATUS_TYPE_ERROR, BAD_ARGUMENT,
        "this kind of generator does not have that operation",
        "give seeds to pseudo-random generators, and dimensions to quasi-random ones; 64-bit "
        "output needs a 64-bit Sobol generator"),
    ROW(104, CURAND_STATUS_OUT_OF_RANGE, BAD_ARGUMENT, "an argument is outside its range",
        "check the ordering, the number of dimensions and the distribution's parameters"),
    ROW(105, CURAND_STATUS_LENGTH_NOT_MULTIPLE, BAD_ARGUMENT,
        "the count does not divide as this generator needs",
        "ask for an even count of normal values, or a multiple of the dimensions of a quasi-random "
        "generator"),
    ROW(106, CURAND_STATUS_DOUBLE_PRECISION_REQUIRED, UNSUPPORTED,
        "the GPU has no double precision", "use the float variant of the call"),
    ROW(201, CURAND_STATUS_LAUNCH_FAILURE, EXECUTION, "a cuRAND kernel could not be run",
        HINT_EXECUTION),
    ROW(202, CURAND_STATUS_PREEXISTING_FAILURE, EXECUTION,
        "CUDA had already failed when cuRAND was called",
        "check the launches before this call with CUCHECK_LAUNCH, or run under `cucheck run`"),
    ROW(203, CURAND_STATUS_INITIALIZATION_FAILED, SETUP, "cuRAND could not start CUDA",
        "run `cucheck doctor` to see why"),
    ROW(204, CURAND_STATUS_ARCH_MISMATCH, UNSUPPORTED,
        "the generator needs a feature that this GPU lacks", HINT_ARCHITECTURE),
    ROW(999, CURAND_STATUS_INTERNAL_ERROR, INTERNAL, "something that cuRAND relies on failed",
        HINT_INTERNAL),
};

LIBRARY(CUCHECK_LIB_CURAND, "cuRAND", rows, OVER_CUDA, "libcurand", "gen_sequenced<", 0);
