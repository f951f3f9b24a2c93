#include "status/table.h"

static const struct status_row rows[] = {
    SUCCESS_ROW(CUCHECK_OK),
    ROW(1, CUCHECK_PENDING, NOT_A_FAILURE, "the GPU has not got there yet",
        "ask again later, or use the call that waits"),
    ROW(2, CUCHECK_ERROR_MISUSE, BAD_STATE, "a libcucheck function was used wrongly",
        "the message says what was expected; the function's header has the rules"),
    ROW(3, CUCHECK_ERROR_CUDA, EXECUTION, "a CUDA call failed inside a libcucheck function",
        "read CUDA's own status from cucheck_last_report()"),
    ROW(4, CUCHECK_ERROR_SYSTEM, SETUP, "the system refused memory, a thread or a file",
        "check the process's limits with `ulimit -a`"),
    ROW(5, CUCHECK_ERROR_BAD_DUMP, BAD_ARGUMENT, "the file is not a readable GPU core dump",
        "make one with `cucheck run --keep`, on a disk with room for it"),
    ROW(6, CUCHECK_ERROR_CONDITION, EXECUTION, "a condition that the program requires is not met",
        "look at the checked expression and its inputs"),
    ROW(7, CUCHECK_ERROR_SEGFAULT, EXECUTION,
        "the CPU made an illegal access, and the process is ending",
        "look for a device pointer that host code uses, or a handle that was destroyed"),
    ROW(8, CUCHECK_ERROR_OVERRUN, EXECUTION, "memory beside a guarded buffer was overwritten",
        "look for an index that is out of bounds, in the kernels that use the buffer"),
    ROW(9, CUCHECK_ERROR_HANG, EXECUTION, "work on the GPU had not finished when it was given up",
        "look at the lines where its kernels were, or at what its streams wait for"),
    ROW(10, CUCHECK_ERROR_GPU_FAULT, EXECUTION,
        "the GPU has stopped the program's work, and CUDA has given no status for that",
        "look at the launches that had not finished"),
    ROW(11, CUCHECK_ERROR_LEAK, BAD_STATE, "the program made something and never freed it",
        "free it on every way out of the code that made it"),
};

LIBRARY(CUCHECK_LIB_SELF, "libcucheck", rows, OFF_THE_GPU, "", "", 0);
