/* Where a call was made, and a way back to the CUDA runtime that made it. */
#ifndef CUCHECK_SITE_H
#define CUCHECK_SITE_H

#include "base.h"

CUCHECK_BEGIN_C_

/* Initialise with CUCHECK_SITE. The strings are copied, and any of them may be NULL. */
typedef struct cucheck_site {
    size_t size;
    const char *call;
    const char *file;
    const char *function;
    int line;
    unsigned build_;
    const char *architectures_;
    int (*runtime_)(int request);
} cucheck_site;

/* const cucheck_site site = CUCHECK_SITE("cudaFree(p)", __FILE__, __LINE__, __func__); */
#define CUCHECK_SITE(call, file, line, function) \
    CUCHECK_SITE_BUILT_(call, file, line, function, CUCHECK_BUILD_)

#define CUCHECK_SITE_BUILT_(call, file, line, function, build)                                     \
    {                                                                                              \
        sizeof(cucheck_site), (call), (file), (function), (line), (build), CUCHECK_ARCHITECTURES_, \
            CUCHECK_OWN_(runtime_)                                                                 \
    }

#ifdef __cplusplus
#define CUCHECK_HERE_(call)              \
    (&static_cast<const cucheck_site &>( \
        cucheck_site CUCHECK_SITE(call, __FILE__, __LINE__, CUCHECK_FUNCTION_)))
#else
#define CUCHECK_HERE_(call) (&(const cucheck_site)CUCHECK_SITE(call, __FILE__, __LINE__, __func__))
#endif

#ifdef __CUDA_ARCH_LIST__
#define CUCHECK_ARCHITECTURES_ CUCHECK_QUOTE_(__CUDA_ARCH_LIST__)
#else
#define CUCHECK_ARCHITECTURES_ ""
#endif

/* How the caller was compiled, read where a macro expands. */
#define CUCHECK_BUILD_VERSION_MASK_ 0xffffU
#define CUCHECK_BUILD_PER_THREAD_ 0x10000U
// NOLINTBEGIN(bugprone-reserved-identifier): the double underscores are the guards'
#define CUCHECK_CUDART_IS_ CUCHECK_CAST_(unsigned, CUDART_VERSION)
#define CUCHECK_CUDART__CUDA_RUNTIME_API_H___IS_ 0U
#define CUCHECK_PTDS_IS_ CUCHECK_BUILD_PER_THREAD_
#define CUCHECK_PTDS__CUDART_API_PER_THREAD_DEFAULT_STREAM_IS_ 0U
#define CUCHECK_PTDS__CUDA_API_PER_THREAD_DEFAULT_STREAM_IS_ 0U
// NOLINTEND(bugprone-reserved-identifier)
#define CUCHECK_RUNTIME_VERSION_ CUCHECK_BY_GUARD_(CUCHECK_CUDART, __CUDA_RUNTIME_API_H__)
#define CUCHECK_BUILD_                                                         \
    (CUCHECK_RUNTIME_VERSION_ |                                                \
     CUCHECK_BY_GUARD_(CUCHECK_PTDS, __CUDART_API_PER_THREAD_DEFAULT_STREAM) | \
     CUCHECK_BY_GUARD_(CUCHECK_PTDS, __CUDA_API_PER_THREAD_DEFAULT_STREAM))

/* Each module may embed its own CUDA runtime, with its own last error, so these calls are compiled
 * into the caller. The references are weak: a program of the driver API alone still links. */
static unsigned cucheck_cuda_peek_(void) __attribute__((__weakref__("cudaPeekAtLastError")));
static unsigned cucheck_cuda_clear_(void) __attribute__((__weakref__("cudaGetLastError")));
static unsigned cucheck_cuda_get_device_(int *) __attribute__((__weakref__("cudaGetDevice")));
static unsigned cucheck_cuda_set_device_(int) __attribute__((__weakref__("cudaSetDevice")));

enum { CUCHECK_PEEK_, CUCHECK_CLEAR_, CUCHECK_GET_DEVICE_, CUCHECK_MAKE_CONTEXT_ };

/* Answers -1 when the caller has no runtime, or the request is newer than this header. */
static __inline__ int cucheck_runtime_(int cucheck_request)
{
    int cucheck_device = -1;
    unsigned cucheck_code;
    if (!cucheck_cuda_peek_ || !cucheck_cuda_clear_ || !cucheck_cuda_get_device_ ||
        !cucheck_cuda_set_device_)
        return -1;
    switch (cucheck_request) {
    case CUCHECK_PEEK_:
        return CUCHECK_CAST_(int, cucheck_cuda_peek_());
    case CUCHECK_CLEAR_:
        return CUCHECK_CAST_(int, cucheck_cuda_clear_());
    case CUCHECK_GET_DEVICE_:
        return cucheck_cuda_get_device_(&cucheck_device) ? -1 : cucheck_device;
    case CUCHECK_MAKE_CONTEXT_:
        cucheck_code = cucheck_cuda_get_device_(&cucheck_device);
        return CUCHECK_CAST_(int, cucheck_code ? cucheck_code
                                               : cucheck_cuda_set_device_(cucheck_device));
    default:
        return -1;
    }
}

CUCHECK_END_C_

#endif
