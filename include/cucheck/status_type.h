/* From a status's type to its library, whatever the include order. Nothing here is public.
 * Forward declarations cannot do this: six of the vendors' enums have no tag. */
#ifndef CUCHECK_STATUS_TYPE_H
#define CUCHECK_STATUS_TYPE_H

#include "status.h"

#define CUCHECK_UNKNOWN_TYPE_                                                                 \
    "this is not a status type that libcucheck knows: for a plain integer use CUCHECK_CUDA, " \
    "CUCHECK_DRIVER, CUCHECK_CUFFT, CUCHECK_CUBLAS, CUCHECK_CURAND, CUCHECK_AS or CUCHECK_TRY_AS"

#ifdef __cplusplus

/* In C++ an enum is known by an enumerator that only it has. */
#define CUCHECK_KNOWN_BY_(enumerator, library)                                       \
    template <class CucheckStatus>                                                   \
    constexpr int library_with(int, decltype(CucheckStatus::enumerator) * = nullptr) \
    {                                                                                \
        return library;                                                              \
    }

extern "C++" {
namespace cucheck
{
namespace detail
{

CUCHECK_KNOWN_BY_(CUCHECK_OK, CUCHECK_LIB_SELF)
CUCHECK_KNOWN_BY_(cudaSuccess, CUCHECK_LIB_CUDA)
CUCHECK_KNOWN_BY_(CUDA_SUCCESS, CUCHECK_LIB_DRIVER)
CUCHECK_KNOWN_BY_(CUFFT_SUCCESS, CUCHECK_LIB_CUFFT)
CUCHECK_KNOWN_BY_(CUBLAS_STATUS_SUCCESS, CUCHECK_LIB_CUBLAS)
CUCHECK_KNOWN_BY_(CURAND_STATUS_SUCCESS, CUCHECK_LIB_CURAND)
CUCHECK_KNOWN_BY_(CUSOLVER_STATUS_SUCCESS, CUCHECK_LIB_CUSOLVER)
CUCHECK_KNOWN_BY_(CUSPARSE_STATUS_SUCCESS, CUCHECK_LIB_CUSPARSE)
CUCHECK_KNOWN_BY_(ncclSuccess, CUCHECK_LIB_NCCL)
CUCHECK_KNOWN_BY_(NVRTC_SUCCESS, CUCHECK_LIB_NVRTC)
CUCHECK_KNOWN_BY_(NVJITLINK_SUCCESS, CUCHECK_LIB_NVJITLINK)
CUCHECK_KNOWN_BY_(NPP_SUCCESS, CUCHECK_LIB_NPP_)
CUCHECK_KNOWN_BY_(NVJPEG_STATUS_SUCCESS, CUCHECK_LIB_NVJPEG_)
/* Only in cuDNN 9: version 8 numbers its statuses differently, so it must not match. */
CUCHECK_KNOWN_BY_(CUDNN_STATUS_BAD_PARAM_NULL_POINTER, CUCHECK_LIB_CUDNN)

template <class CucheckStatus>
constexpr int library_with(long)
{
    return CUCHECK_LIB_INVALID;
}

template <class CucheckStatus>
struct library_of {
    static constexpr int value = library_with<CucheckStatus>(0);
};

template <class CucheckStatus>
inline const char *string_of(CucheckStatus cucheck_value)
{
    static_assert(library_of<CucheckStatus>::value >= 0, CUCHECK_UNKNOWN_TYPE_);
    return cucheck_string(static_cast<cucheck_library>(library_of<CucheckStatus>::value),
                          static_cast<int>(cucheck_value));
}

} // namespace detail
} // namespace cucheck
}

#define CUCHECK_STRING_(...) ::cucheck::detail::string_of((__VA_ARGS__))

#else

/* In C: the real type if its header has been included, else a placeholder. */
typedef struct cucheck_absent_ *cucheck_absent_type_;

#define CUCHECK_CUDA_TYPE_IS_ cudaError_t
#define CUCHECK_CUDA_TYPE__DRIVER_TYPES_H___IS_ cucheck_absent_type_
#define CUCHECK_DRIVER_TYPE_IS_ CUresult
#define CUCHECK_DRIVER_TYPE__cuda_cuda_h___IS_ cucheck_absent_type_
#define CUCHECK_CUFFT_TYPE_IS_ cufftResult
#define CUCHECK_CUFFT_TYPE_CUFFT_H__IS_ cucheck_absent_type_
#define CUCHECK_CUBLAS_TYPE_IS_ cublasStatus_t
#define CUCHECK_CUBLAS_TYPECUBLAS_API_H__IS_ cucheck_absent_type_
#define CUCHECK_CURAND_TYPE_IS_ curandStatus_t
#define CUCHECK_CURAND_TYPECURAND_H__IS_ cucheck_absent_type_
#define CUCHECK_CUSOLVER_TYPE_IS_ cusolverStatus_t
#define CUCHECK_CUSOLVER_TYPECUSOLVER_COMMON_H__IS_ cucheck_absent_type_
#define CUCHECK_CUSPARSE_TYPE_IS_ cusparseStatus_t
#define CUCHECK_CUSPARSE_TYPECUSPARSE_H__IS_ cucheck_absent_type_
/* cuDNN 9's guard only, as above. */
#define CUCHECK_CUDNN_TYPE_IS_ cudnnStatus_t
#define CUCHECK_CUDNN_TYPECUDNN_GRAPH_H__IS_ cucheck_absent_type_
#define CUCHECK_NCCL_TYPE_IS_ ncclResult_t
#define CUCHECK_NCCL_TYPENCCL_H__IS_ cucheck_absent_type_
#define CUCHECK_NVRTC_TYPE_IS_ nvrtcResult
#define CUCHECK_NVRTC_TYPE__NVRTC_H___IS_ cucheck_absent_type_
#define CUCHECK_NVJITLINK_TYPE_IS_ nvJitLinkResult
#define CUCHECK_NVJITLINK_TYPEnvJitLink_INCLUDED_IS_ cucheck_absent_type_

/* Calls X(argument, library, type) for each vendor library. */
/* clang-format off */
#define CUCHECK_EACH_TYPE_(X, argument) \
    X(argument, CUCHECK_LIB_CUDA, CUCHECK_BY_GUARD_(CUCHECK_CUDA_TYPE, __DRIVER_TYPES_H__)) \
    X(argument, CUCHECK_LIB_DRIVER, CUCHECK_BY_GUARD_(CUCHECK_DRIVER_TYPE, __cuda_cuda_h__)) \
    X(argument, CUCHECK_LIB_CUFFT, CUCHECK_BY_GUARD_(CUCHECK_CUFFT_TYPE, _CUFFT_H_)) \
    X(argument, CUCHECK_LIB_CUBLAS, CUCHECK_BY_GUARD_(CUCHECK_CUBLAS_TYPE, CUBLAS_API_H_)) \
    X(argument, CUCHECK_LIB_CURAND, CUCHECK_BY_GUARD_(CUCHECK_CURAND_TYPE, CURAND_H_)) \
    X(argument, CUCHECK_LIB_CUSOLVER, CUCHECK_BY_GUARD_(CUCHECK_CUSOLVER_TYPE, CUSOLVER_COMMON_H_)) \
    X(argument, CUCHECK_LIB_CUSPARSE, CUCHECK_BY_GUARD_(CUCHECK_CUSPARSE_TYPE, CUSPARSE_H_)) \
    X(argument, CUCHECK_LIB_CUDNN, CUCHECK_BY_GUARD_(CUCHECK_CUDNN_TYPE, CUDNN_GRAPH_H_)) \
    X(argument, CUCHECK_LIB_NCCL, CUCHECK_BY_GUARD_(CUCHECK_NCCL_TYPE, NCCL_H_)) \
    X(argument, CUCHECK_LIB_NVRTC, CUCHECK_BY_GUARD_(CUCHECK_NVRTC_TYPE, __NVRTC_H__)) \
    X(argument, CUCHECK_LIB_NVJITLINK, CUCHECK_BY_GUARD_(CUCHECK_NVJITLINK_TYPE, nvJitLink_INCLUDED))
/* clang-format on */

/* In C, `unsigned` is compatible with every one of these enums. Only it also matches this one. */
enum cucheck_decoy_ { CUCHECK_DECOY_ };

#define CUCHECK_IS_(value, type) __builtin_types_compatible_p(__typeof__(value), type)
// NOLINTNEXTLINE(bugprone-macro-parentheses): one term of a sum
#define CUCHECK_ADD_LIBRARY_(value, library, type) (CUCHECK_IS_(value, type) * (1 + (library))) +
#define CUCHECK_LIBRARY_OF_(value)                                                              \
    (!CUCHECK_IS_(value, enum cucheck_decoy_) *                                                 \
         (CUCHECK_EACH_TYPE_(CUCHECK_ADD_LIBRARY_, value) CUCHECK_IS_(value, cucheck_status)) - \
     1)

/* A fresh name for each use, so that nested checks shadow nothing. */
#define CUCHECK_STRING_(...) CUCHECK_STRING_IN_(CUCHECK_FRESH_NAME_, __VA_ARGS__)
#define CUCHECK_STRING_IN_(value, ...)                                             \
    __extension__({                                                                \
        __auto_type value = (__VA_ARGS__);                                         \
        _Static_assert(CUCHECK_LIBRARY_OF_(value) >= 0, CUCHECK_UNKNOWN_TYPE_);    \
        cucheck_string((cucheck_library)CUCHECK_LIBRARY_OF_(value), (int)(value)); \
    })

#endif

#define CUCHECK_FRESH_NAME_ CUCHECK_PASTE_(cucheck_value_, __COUNTER__)

#endif
