/* Drop-in for the old CUDA SDK's header of this name. It checks in release builds too. */
#ifndef _CUTIL_H_
#define _CUTIL_H_

#include "cucheck_compat.h"

#include <cuda_runtime.h>

#if CUDART_VERSION >= 13000
#ifndef cudaThreadSynchronize
#define cudaThreadSynchronize cudaDeviceSynchronize
#endif
#ifndef cudaThreadExit
#define cudaThreadExit cudaDeviceReset
#endif
#endif

typedef enum CUTBoolean { CUTFalse = 0, CUTTrue = 1 } CUTBoolean;

/* These are bare blocks: programs call them with and without a semicolon. */
/* clang-format off */
#define CUDA_SAFE_CALL(...) { CUCHECK_LEGACY_CALL_(SAFE_CALL, CUDA, #__VA_ARGS__, __VA_ARGS__); }
#define CUDA_SAFE_CALL_NO_SYNC CUDA_SAFE_CALL
#define CUDA_SAFE_THREAD_SYNC() \
    { CUCHECK_LEGACY_CALL_(SAFE_SYNC, CUDA, "cudaDeviceSynchronize()", cudaDeviceSynchronize()); }
#define CU_SAFE_CALL(...) { CUCHECK_LEGACY_CALL_(CU_SAFE_CALL, DRIVER, #__VA_ARGS__, __VA_ARGS__); }
#define CU_SAFE_CALL_NO_SYNC CU_SAFE_CALL
#define CU_SAFE_CTX_SYNC() CU_SAFE_CALL(cuCtxSynchronize())
#define CUFFT_SAFE_CALL(...) \
    { CUCHECK_LEGACY_CALL_(CUFFT_SAFE_CALL, CUFFT, #__VA_ARGS__, __VA_ARGS__); }
#define CUT_SAFE_CALL(...) \
    { CUCHECK_LEGACY_REQUIRE_(CUT_SAFE_CALL, #__VA_ARGS__, (__VA_ARGS__) == CUTTrue); }
#define CUT_SAFE_MALLOC(...) { CUCHECK_LEGACY_REQUIRE_(CUT_MALLOC, #__VA_ARGS__, (__VA_ARGS__)); }
#define CUT_CONDITION(...) { CUCHECK_LEGACY_REQUIRE_(CUT_CONDITION, #__VA_ARGS__, (__VA_ARGS__)); }

#ifdef _DEBUG
#define CUT_CHECK_ERROR(message) { \
    CUCHECK_LEGACY_LAST_(CUT_CHECK_ERROR, message); \
    CUCHECK_LEGACY_IN_(CUCHECK_FRESH_NAME_, CUCHECK_STYLE_CUT_CHECK_ERROR_, CUCHECK_LIB_CUDA, \
                       message, "cudaDeviceSynchronize()", cudaDeviceSynchronize()); }
#else
#define CUT_CHECK_ERROR(message) { CUCHECK_LEGACY_LAST_(CUT_CHECK_ERROR, message); }
#endif

/* CUT_DEVICE_INIT() and CUT_DEVICE_INIT(argc, argv). */
#define CUT_DEVICE_INIT(...) \
    { CUCHECK_THIRD_(__VA_ARGS__, CUCHECK_INIT_FROM_, CUCHECK_INIT_PLAIN_, ~)(__VA_ARGS__); }
#define CUT_EXIT(argc, argv) { cucheck_compat_prompt_(argc, CUCHECK_ARGV_(argv)); exit(EXIT_SUCCESS); }
/* clang-format on */

#define CUCHECK_THIRD_(first, second, third, ...) third
#define CUCHECK_INIT_PLAIN_() \
    CUCHECK_OWN_(init_device_)(CUCHECK_HERE_("CUT_DEVICE_INIT"), 0, CUCHECK_NULL_, false)
#define CUCHECK_INIT_FROM_(argc, argv) \
    CUCHECK_OWN_(init_device_)(CUCHECK_HERE_("CUT_DEVICE_INIT"), argc, CUCHECK_ARGV_(argv), true)

static __inline__ int cucheck_init_device_(const cucheck_site *cucheck_where, int argc,
                                           const char *const *argv, bool cucheck_announce)
{
    const int cucheck_wanted = cucheck_compat_wanted_device_(cucheck_where, argc, argv);
    const cucheck_device_ cucheck_device =
        cucheck_compat_device_(cucheck_where, cucheck_wanted < 0 ? 0 : cucheck_wanted);
    if (cucheck_announce && !cucheck_compat_argument_(argc, argv, "quiet", 0))
        fprintf(stderr, "Using device %d: %s\n", cucheck_device.number, cucheck_device.name);
    cucheck_check(cucheck_where, CUCHECK_LIB_CUDA,
                  CUCHECK_CAST_(int, cudaSetDevice(cucheck_device.number)), CUCHECK_FLAG_FATAL,
                  CUCHECK_NULL_, CUCHECK_NULL_);
    return cucheck_device.number;
}

/* Bank conflicts were checked only under device emulation, which is gone. */
#define CUT_BANK_CHECKER(array, index) (array)[index]

static __inline__ CUTBoolean cucheck_truth_(bool cucheck_holds)
{
    return cucheck_holds ? CUTTrue : CUTFalse;
}

static __inline__ void cutFree(void *memory)
{
    free(memory);
}

static __inline__ char *cutFindFilePath(const char *name, const char *program)
{
    return cucheck_compat_find_file_(name, program);
}

/* Timers, on the host's clock. */

static __inline__ CUTBoolean cutCreateTimer(unsigned *handle)
{
    *handle = cucheck_compat_new_watch_();
    return cucheck_truth_(*handle != 0);
}

#define CUCHECK_CUT_TIMER_(function, action)                               \
    static __inline__ CUTBoolean function(unsigned handle)                 \
    {                                                                      \
        return cucheck_truth_(cucheck_compat_watch_(handle, action) >= 0); \
    }
CUCHECK_CUT_TIMER_(cutDeleteTimer, CUCHECK_WATCH_DELETE_)
CUCHECK_CUT_TIMER_(cutStartTimer, CUCHECK_WATCH_START_)
CUCHECK_CUT_TIMER_(cutStopTimer, CUCHECK_WATCH_STOP_)
CUCHECK_CUT_TIMER_(cutResetTimer, CUCHECK_WATCH_RESET_)

static __inline__ float cutGetTimerValue(unsigned handle)
{
    return cucheck_compat_watch_(handle, CUCHECK_WATCH_TOTAL_);
}

static __inline__ float cutGetAverageTimerValue(unsigned handle)
{
    return cucheck_compat_watch_(handle, CUCHECK_WATCH_AVERAGE_);
}

/* The command line. An absent argument leaves the result as it was. */

static __inline__ CUTBoolean cutCheckCmdLineFlag(int argc, const char **argv, const char *name)
{
    return cucheck_truth_(cucheck_compat_argument_(argc, argv, name, 0) != CUCHECK_NULL_);
}

static __inline__ CUTBoolean cutGetCmdLineArgumenti(int argc, const char **argv, const char *name,
                                                    int *result)
{
    const char *const text = cucheck_compat_argument_(argc, argv, name, 0);
    if (text && *text)
        *result = CUCHECK_CAST_(int, strtol(text, CUCHECK_NULL_, 10));
    return cucheck_truth_(text && *text);
}

static __inline__ CUTBoolean cutGetCmdLineArgumentf(int argc, const char **argv, const char *name,
                                                    float *result)
{
    const char *const text = cucheck_compat_argument_(argc, argv, name, 0);
    if (text && *text)
        *result = strtof(text, CUCHECK_NULL_);
    return cucheck_truth_(text && *text);
}

/* The caller frees the copy with cutFree. An absent argument gives NULL. */
static __inline__ CUTBoolean cutGetCmdLineArgumentstr(int argc, const char **argv, const char *name,
                                                      char **result)
{
    const char *const text = cucheck_compat_argument_(argc, argv, name, 0);
    *result = text ? CUCHECK_CAST_(char *, malloc(strlen(text) + 1)) : CUCHECK_NULL_;
    if (*result)
        memcpy(*result, text, strlen(text) + 1);
    return cucheck_truth_(*result != CUCHECK_NULL_);
}

/* Comparisons. An element matches if it is within `tolerance`; NaN never does. With a `threshold`,
 * the arrays match while fewer than that fraction of their elements do not. */

#define CUCHECK_CUT_COMPARE_(type, with_threshold, exact)                                         \
    static __inline__ CUTBoolean with_threshold(const type *expected, const type *actual,         \
                                                unsigned count, float tolerance, float threshold) \
    {                                                                                             \
        double misses = 0;                                                                        \
        unsigned at;                                                                              \
        for (at = 0; at < count; at++)                                                            \
            if (!(__builtin_fabs(CUCHECK_CAST_(double, expected[at]) -                            \
                                 CUCHECK_CAST_(double, actual[at])) <=                            \
                  CUCHECK_CAST_(double, tolerance)))                                              \
                misses++;                                                                         \
        return cucheck_truth_(misses < 1 || misses < CUCHECK_CAST_(double, threshold) * count);   \
    }                                                                                             \
    static __inline__ CUTBoolean exact(const type *expected, const type *actual, unsigned count)  \
    {                                                                                             \
        return with_threshold(expected, actual, count, 0, 0);                                     \
    }
CUCHECK_CUT_COMPARE_(float, cutComparefet, cutComparef)
CUCHECK_CUT_COMPARE_(int, cucheck_compare_ints_, cutComparei)
CUCHECK_CUT_COMPARE_(unsigned, cutCompareuit, cucheck_compare_unsigned_)
CUCHECK_CUT_COMPARE_(unsigned char, cutCompareubt, cutCompareub)

static __inline__ CUTBoolean cutComparefe(const float *expected, const float *actual,
                                          unsigned count, float tolerance)
{
    return cutComparefet(expected, actual, count, tolerance, 0);
}

static __inline__ CUTBoolean cutCompareube(const unsigned char *expected,
                                           const unsigned char *actual, unsigned count,
                                           float tolerance)
{
    return cutCompareubt(expected, actual, count, tolerance, 0);
}

/* Is the L2 norm of the difference below `tolerance` times that of `expected`? */
static __inline__ CUTBoolean cutCompareL2fe(const float *expected, const float *actual,
                                            unsigned count, float tolerance)
{
    double difference = 0;
    double reference = 0;
    unsigned at;
    for (at = 0; at < count; at++) {
        const double wanted = CUCHECK_CAST_(double, expected[at]);
        const double off = wanted - CUCHECK_CAST_(double, actual[at]);
        difference += off * off;
        reference += wanted * wanted;
    }
    return cucheck_truth_(difference < reference * CUCHECK_CAST_(double, tolerance *tolerance));
}

#endif
