/* NVIDIA's types and constants. The runtime and the driver number their statuses alike. */
#ifndef CUDA_TYPES_H
#define CUDA_TYPES_H

#include <cuda.h>
#include <cudaTypedefs.h>
#include <driver_types.h>

/* A library built with an older toolkit still uses what a newer driver has. */
#if CUDA_VERSION < 12030
typedef struct CUgraphEdgeData_st CUgraphEdgeData;
typedef CUresult (*PFN_cuGraphGetEdges_v12030)(CUgraph, CUgraphNode *, CUgraphNode *,
                                               CUgraphEdgeData *, size_t *);
typedef CUresult (*PFN_cuFuncGetName_v12030)(const char **, CUfunction);
typedef CUresult (*PFN_cuKernelGetName_v12030)(const char **, CUkernel);
typedef CUresult (*PFN_cuStreamGetCaptureInfo_v12030)(CUstream, CUstreamCaptureStatus *,
                                                      cuuint64_t *, CUgraph *, const CUgraphNode **,
                                                      const CUgraphEdgeData **, size_t *);
#endif
#if CUDA_VERSION < 12040
typedef struct CUgreenCtx_st *CUgreenCtx;
typedef CUresult (*PFN_cuCtxFromGreenCtx_v12040)(CUcontext *, CUgreenCtx);
typedef CUresult (*PFN_cuFuncGetParamInfo_v12040)(CUfunction, size_t, size_t *, size_t *);
typedef CUresult (*PFN_cuKernelGetParamInfo_v12040)(CUkernel, size_t, size_t *, size_t *);
#endif
#if CUDA_VERSION < 12050
typedef CUresult (*PFN_cuCtxRecordEvent_v12050)(CUcontext, CUevent);
typedef CUresult (*PFN_cuKernelGetLibrary_v12050)(CUlibrary *, CUkernel);
typedef CUresult (*PFN_cuStreamGetCtx_v12050)(CUstream, CUcontext *, CUgreenCtx *);
#endif
#if CUDA_VERSION < 12080
typedef PFN_cuEventElapsedTime_v2000 PFN_cuEventElapsedTime_v12080;
enum { CU_DEVICE_ATTRIBUTE_MEM_DECOMPRESS_ALGORITHM_MASK = 136 };
enum { CU_POINTER_ATTRIBUTE_IS_HW_DECOMPRESS_CAPABLE = 21 };
enum { CU_MEM_CREATE_USAGE_HW_DECOMPRESS = 2 };
enum { CU_MEMCPY_OPERAND_TYPE_POINTER = 1, CU_MEMCPY_OPERAND_TYPE_ARRAY };
typedef struct {
    int type;
    union {
        struct {
            CUdeviceptr ptr;
            size_t rowLength, layerHeight;
            CUmemLocation locHint;
        } ptr;
        struct {
            CUarray array;
        } array;
    } op;
} CUmemcpy3DOperand;
typedef struct {
    CUmemcpy3DOperand src, dst;
    struct {
        size_t width, height, depth;
    } extent;
    int srcAccessOrder;
    unsigned flags;
} CUDA_MEMCPY3D_BATCH_OP;
#endif
#if CUDA_VERSION < 12090
typedef unsigned CUlogIterator;
typedef enum { CU_LOG_LEVEL_ERROR } CUlogLevel;
typedef CUresult (*PFN_cuLogsCurrent_v12090)(CUlogIterator *, unsigned);
typedef CUresult (*PFN_cuLogsDumpToMemory_v12090)(CUlogIterator *, char *, size_t *, unsigned);
typedef CUresult (*PFN_cuLogsRegisterCallback_v12090)(void (*)(void *, CUlogLevel, char *, size_t),
                                                      void *, void *);
#endif

#endif
