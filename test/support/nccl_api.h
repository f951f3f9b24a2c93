/* The part of NCCL that the tests call, since the CUDA toolkit has no nccl.h. */
#ifndef SUPPORT_NCCL_API_H
#define SUPPORT_NCCL_API_H

#include <cuda.h>

#include <limits.h>

enum { NCCL_BAD_ARGUMENT = 4, NCCL_REMOTE_ERROR = 6, NCCL_IN_PROGRESS = 7 };
enum { NCCL_INT8 = 0, NCCL_INT32 = 2, NCCL_FLOAT32 = 7, NCCL_SUM = 0, NCCL_MAX = 2 };

typedef struct nccl_communicator *nccl_handle;
typedef struct {
    char bytes[128];
} nccl_id;

/* As NCCL 2.14 had it, which later ones still take. */
typedef struct {
    size_t size;
    unsigned magic, version;
    int is_blocking;
} nccl_config;
#define NCCL_NON_BLOCKING                         \
    {                                             \
        sizeof(nccl_config), 0xcafebeef, 21400, 0 \
    }

int ncclGetUniqueId(nccl_id *id);
int ncclCommInitRank(nccl_handle *made, int size, nccl_id id, int rank);
int ncclCommInitRankConfig(nccl_handle *made, int size, nccl_id id, int rank, nccl_config *config);
int ncclCommSplit(nccl_handle parent, int colour, int key, nccl_handle *made, nccl_config *config);
int ncclCommCount(nccl_handle group, int *size);
int ncclCommUserRank(nccl_handle group, int *rank);
int ncclCommGetAsyncError(nccl_handle group, int *status);
int ncclCommDestroy(nccl_handle group);
int ncclCommAbort(nccl_handle group);
int ncclGroupStart(void);
int ncclGroupEnd(void);
int ncclAllReduce(CUdeviceptr from, CUdeviceptr to, size_t count, int type, int reduction,
                  nccl_handle group, CUstream stream);
int ncclBroadcast(CUdeviceptr from, CUdeviceptr to, size_t count, int type, int root,
                  nccl_handle group, CUstream stream);
int ncclSend(CUdeviceptr from, size_t count, int type, int peer, nccl_handle group,
             CUstream stream);
int ncclRecv(CUdeviceptr to, size_t count, int type, int peer, nccl_handle group, CUstream stream);

#endif
