/* NVIDIA's types and constants. The runtime and the driver number their statuses alike. */
#ifndef CUDA_TYPES_H
#define CUDA_TYPES_H

#include <cuda.h>
#include <cudaTypedefs.h>
#include <driver_types.h>

/* A library built with an older toolkit still uses what a newer driver has. */
#if CUDA_VERSION < 12080
typedef PFN_cuEventElapsedTime_v2000 PFN_cuEventElapsedTime_v12080;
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
