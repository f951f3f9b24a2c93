/* From a status's type to its library, whatever the include order. Nothing here is public.
 * Forward declarations cannot do this: six of the vendors' enums have no tag. */
#ifndef CUCHECK_STATUS_TYPE_H
#define CUCHECK_STATUS_TYPE_H

#include "status.h"

#define CUCHECK_UNKNOWN_TYPE_                                                                 \
    "this is not a status type that libcucheck knows: for a plain integer use CUCHECK_CUDA, " \
    "CUCHECK_DRIVER, CUCHECK_CUFFT, CUCHECK_CUBLAS, CUCHECK_CURAND, CUCHECK_AS or CUCHECK_TRY_AS"

/* One row per vendor library: X(argument, name, status type, its header's include guard, an
 * enumerator that only that type has). cuDNN's fit version 9 only: 8 has other numbers. */
/* clang-format off */
#define CUCHECK_EACH_LIBRARY_(X, argument) \
    X(argument, CUCHECK_LIB_CUDA, cudaError_t, __DRIVER_TYPES_H__, cudaSuccess) \
    X(argument, CUCHECK_LIB_DRIVER, CUresult, __cuda_cuda_h__, CUDA_SUCCESS) \
    X(argument, CUCHECK_LIB_CUFFT, cufftResult, _CUFFT_H_, CUFFT_SUCCESS) \
    X(argument, CUCHECK_LIB_CUBLAS, cublasStatus_t, CUBLAS_API_H_, CUBLAS_STATUS_SUCCESS) \
    X(argument, CUCHECK_LIB_CURAND, curandStatus_t, CURAND_H_, CURAND_STATUS_SUCCESS) \
    X(argument, CUCHECK_LIB_CUSOLVER, cusolverStatus_t, CUSOLVER_COMMON_H_, CUSOLVER_STATUS_SUCCESS) \
    X(argument, CUCHECK_LIB_CUSPARSE, cusparseStatus_t, CUSPARSE_H_, CUSPARSE_STATUS_SUCCESS) \
    X(argument, CUCHECK_LIB_CUDNN, cudnnStatus_t, CUDNN_GRAPH_H_, CUDNN_STATUS_BAD_PARAM_NULL_POINTER) \
    X(argument, CUCHECK_LIB_NCCL, ncclResult_t, NCCL_H_, ncclSuccess) \
    X(argument, CUCHECK_LIB_NVRTC, nvrtcResult, __NVRTC_H__, NVRTC_SUCCESS) \
    X(argument, CUCHECK_LIB_NVJITLINK, nvJitLinkResult, nvJitLink_INCLUDED, NVJITLINK_SUCCESS) \
    X(argument, CUCHECK_LIB_NPP_, NppStatus, NV_NPPIDEFS_H, NPP_SUCCESS) \
    X(argument, CUCHECK_LIB_NVJPEG_, nvjpegStatus_t, NV_JPEG_HEADER, NVJPEG_STATUS_SUCCESS) \
    X(argument, CUCHECK_LIB_NVML, nvmlReturn_t, __nvml_nvml_h__, NVML_SUCCESS)
/* clang-format on */

/* `present` if the header with that guard has been included by now, else `absent`. */
// NOLINTBEGIN(bugprone-macro-parentheses): they may be types
#define CUCHECK_IF_INCLUDED_(guard, present, absent) \
    CUCHECK_SECOND_(CUCHECK_JOIN_(CUCHECK_INCLUDED, guard) present, absent, ~)
// NOLINTEND(bugprone-macro-parentheses)
#define CUCHECK_INCLUDED_IS_ ~,
#define CUCHECK_SECOND_(...) CUCHECK_SECOND_NOW_(__VA_ARGS__)
#define CUCHECK_SECOND_NOW_(first, second, ...) second

#ifdef __cplusplus

/* In C++ an enum is known by its enumerator. */
#define CUCHECK_KNOWN_BY_(unused, library, type, guard, enumerator)                  \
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

CUCHECK_KNOWN_BY_(, CUCHECK_LIB_SELF, , , CUCHECK_OK)
CUCHECK_EACH_LIBRARY_(CUCHECK_KNOWN_BY_, )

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

#define CUCHECK_LIBRARY_OF_(status) ::cucheck::detail::library_of<decltype(status)>::value
#define CUCHECK_STRING_(...) ::cucheck::detail::string_of((__VA_ARGS__))

#else

/* In C: the real type if its header has been included, else a placeholder. */
typedef struct cucheck_absent_ *cucheck_absent_type_;

// NOLINTBEGIN(bugprone-macro-parentheses): a type, and below, one term of a sum
#define CUCHECK_TYPE_IF_(guard, type) CUCHECK_IF_INCLUDED_(guard, type, cucheck_absent_type_)

/* In C, `unsigned` or `int` is compatible with each of these enums. Only they also match a decoy.
 */
enum cucheck_decoy_ { CUCHECK_DECOY_ };
enum cucheck_signed_decoy_ { CUCHECK_SIGNED_DECOY_ = -1 };

#define CUCHECK_IS_(value, type) __builtin_types_compatible_p(__typeof__(value), type)
#define CUCHECK_ADD_LIBRARY_(value, library, type, guard, enumerator) \
    (CUCHECK_IS_(value, CUCHECK_TYPE_IF_(guard, type)) * (1 + (library))) +
// NOLINTEND(bugprone-macro-parentheses)
#define CUCHECK_LIBRARY_OF_(value)                                                                 \
    (!CUCHECK_IS_(value, enum cucheck_decoy_) * !CUCHECK_IS_(value, enum cucheck_signed_decoy_) *  \
         (CUCHECK_EACH_LIBRARY_(CUCHECK_ADD_LIBRARY_, value) CUCHECK_IS_(value, cucheck_status)) - \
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
