#include "status/table.h"

static const struct status_row rows[] = {
    SUCCESS_ROW(ncclSuccess),
    ROW(1, ncclUnhandledCudaError, EXECUTION, "a CUDA call failed inside NCCL",
        "set NCCL_DEBUG=WARN to see the call; check that each rank selects its own GPU"),
    ROW(2, ncclSystemError, SETUP, "a system or network call failed inside NCCL",
        "set NCCL_DEBUG=WARN; check the size of /dev/shm, the locked-memory limit and "
        "NCCL_SOCKET_IFNAME"),
    ROW(3, ncclInternalError, INTERNAL, "one of NCCL's own checks failed",
        "run one NCCL version on all ranks, and keep a log made with NCCL_DEBUG=INFO"),
    ROW(4, ncclInvalidArgument, BAD_ARGUMENT, "an argument was rejected",
        "check the rank, root, data type and buffers; NCCL_DEBUG=WARN names the argument"),
    ROW(5, ncclInvalidUsage, BAD_STATE, "the calls do not fit together",
        "give each rank its own GPU, and pair ncclGroupStart with ncclGroupEnd; NCCL_DEBUG=WARN "
        "says more"),
    ROW(6, ncclRemoteError, EXECUTION, "another rank or the network failed",
        "look for the first error in the other ranks' logs, then call ncclCommAbort"),
    ROW(7, ncclInProgress, NOT_A_FAILURE, "the operation has not finished yet",
        "poll ncclCommGetAsyncError until it gives another status"),
    ROW(8, ncclNumResults, UNKNOWN,
        "the count of statuses in NCCL 2.28, which that version never returns",
        "look the number up in the header of the NCCL that is loaded: a later one may use it"),
};

LIBRARY(CUCHECK_LIB_NCCL, "NCCL", rows, OVER_CUDA, "libnccl", "ncclDevKernel", 1);
