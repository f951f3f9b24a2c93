/* Drop-in for the old CUDA SDK's header of this name. Its checks exit with 255. */
#ifndef _CUTIL_INLINE_H_
#define _CUTIL_INLINE_H_

#include "cutil.h"

/* Programs lean on the original's having included these. cuFFT is a package of its own. */
#include <cuda.h>
#if __has_include(<cufft.h>)
#include <cufft.h>
#endif

#ifndef MIN
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#endif
#ifndef MAX
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#endif

#define cutilSafeCall(...) CUCHECK_LEGACY_CALL_(INLINE_CALL, CUDA, #__VA_ARGS__, __VA_ARGS__)
#define cutilSafeCallNoSync(...) \
    CUCHECK_LEGACY_CALL_(INLINE_NO_SYNC, CUDA, #__VA_ARGS__, __VA_ARGS__)
#define cutilSafeThreadSync() \
    CUCHECK_LEGACY_CALL_(INLINE_SYNC, CUDA, "cudaDeviceSynchronize()", cudaDeviceSynchronize())
#define cutilCheckMsg(message) CUCHECK_LEGACY_LAST_(INLINE_MESSAGE, message)
#define cufftSafeCall(...) CUCHECK_LEGACY_CALL_(INLINE_CUFFT, CUFFT, #__VA_ARGS__, __VA_ARGS__)
#define cutilCheckError(...) \
    CUCHECK_LEGACY_REQUIRE_(INLINE_CUT, #__VA_ARGS__, (__VA_ARGS__) == CUTTrue)
#define cutilSafeMalloc(...) CUCHECK_LEGACY_REQUIRE_(INLINE_MALLOC, #__VA_ARGS__, (__VA_ARGS__))
#define cutilCondition(...) CUCHECK_LEGACY_REQUIRE_(CUT_CONDITION, #__VA_ARGS__, (__VA_ARGS__))
#define cutilDrvSafeCall(...) CUCHECK_LEGACY_CALL_(INLINE_DRIVER, DRIVER, #__VA_ARGS__, __VA_ARGS__)
#define cutilDrvSafeCallNoSync cutilDrvSafeCall
#define cutilDrvCtxSync() \
    CUCHECK_LEGACY_CALL_(INLINE_CONTEXT, DRIVER, "cuCtxSynchronize()", cuCtxSynchronize())
#define cutilBankChecker CUT_BANK_CHECKER

#define cutilDeviceInit(argc, argv) \
    CUCHECK_OWN_(init_device_)(CUCHECK_HERE_("cutilDeviceInit"), argc, CUCHECK_ARGV_(argv), true)
#define cutilExit(argc, argv) \
    (cucheck_compat_prompt_(argc, CUCHECK_ARGV_(argv)), exit(EXIT_SUCCESS))

static __inline__ cudaError_t cutilDeviceSynchronize(void)
{
    return cudaDeviceSynchronize();
}

static __inline__ cudaError_t cutilDeviceReset(void)
{
    return cudaDeviceReset();
}

static __inline__ int cutGetMaxGflopsDeviceId(void)
{
    return CUCHECK_DEVICE_(CUCHECK_DEVICE_FASTEST_).number;
}

#endif
