/* Every vendor header that is installed. Only the first five libraries are required. */
#ifndef VENDOR_HEADERS_H
#define VENDOR_HEADERS_H

#include <cublas_v2.h>
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <cufft.h>
#include <curand.h>

#if __has_include(<cusolverDn.h>) && !defined(FIVE_LIBRARIES)
#include <cusolverDn.h>
#include <cusparse.h>
#include <nvJitLink.h>
#include <nvrtc.h>
#define HAS_TOOLKIT_LIBRARIES 1
#endif
#if __has_include(<cudnn_graph.h>) && !defined(FIVE_LIBRARIES)
#include <cudnn.h>
#define HAS_CUDNN 1
#endif
#if __has_include(<nccl.h>) && !defined(FIVE_LIBRARIES)
#include <nccl.h>
#define HAS_NCCL 1
#endif
#if __has_include(<nvml.h>)
#include <nvml.h>
#define HAS_NVML 1
#endif

#endif
