/* Drop-in for the CUDA samples' header of this name. */
#ifndef COMMON_HELPER_CUDA_H_
#define COMMON_HELPER_CUDA_H_

#include "cucheck_samples.h"

#include <cuda_runtime.h>

#ifdef __cplusplus
extern "C++" {
/* A program's own overload for its own enum wins over this template. */
template <class CucheckStatus>
inline const char *_cudaGetErrorEnum(CucheckStatus cucheck_value)
{
    return cucheck_name(CUCHECK_LEGACY_LIBRARY_(cucheck_value, CUCHECK_LIB_CUDA),
                        static_cast<int>(cucheck_value));
}
}
#else
#define _cudaGetErrorEnum(status) \
    cucheck_name((cucheck_library)CUCHECK_LEGACY_LIBRARY_(status, CUCHECK_LIB_CUDA), (int)(status))
#endif

#ifndef checkCudaErrors
#define checkCudaErrors(...) CUCHECK_SAMPLES_(CUCHECK_FRESH_NAME_, #__VA_ARGS__, __VA_ARGS__)
#endif
#define CUCHECK_SAMPLES_(value, call, ...)                                                        \
    CUCHECK_LEGACY_IN_(value, CUCHECK_STYLE_SAMPLES_, CUCHECK_LIB_CUDA, _cudaGetErrorEnum(value), \
                       call, __VA_ARGS__)

#define getLastCudaError(message) CUCHECK_LEGACY_LAST_(GET_LAST, message)
#define printLastCudaError(message) CUCHECK_LEGACY_LAST_(PRINT_LAST, message)

static __inline__ int _ConvertSMVer2Cores(int major, int minor)
{
    return cucheck_compat_cores_(major, minor);
}

static __inline__ const char *_ConvertSMVer2ArchName(int major, int minor)
{
    return cucheck_compat_architecture_(major, minor);
}

/* For a device that does not exist, reports that and returns its number negated. */
static __inline__ int gpuDeviceInit(int number)
{
    int count = 0;
    if (cudaGetDeviceCount(&count) == cudaSuccess && count > 0 && number >= count) {
        CUCHECK_TRY(cudaSetDevice(number));
        return -number;
    }
    const cucheck_device_ chosen = CUCHECK_DEVICE_(number < 0 ? 0 : number);
    CUCHECK(cudaSetDevice(chosen.number));
    printf("gpuDeviceInit() CUDA Device [%d]: \"%s\n", chosen.number,
           _ConvertSMVer2ArchName(chosen.major, chosen.minor));
    return chosen.number;
}

static __inline__ int gpuGetMaxGflopsDeviceId(void)
{
    return CUCHECK_DEVICE_(CUCHECK_DEVICE_FASTEST_).number;
}

static __inline__ int cucheck_use_device_(int cucheck_wanted)
{
    const int cucheck_number = cucheck_announce_device_(cucheck_wanted);
    CUCHECK(cudaSetDevice(cucheck_number));
    return cucheck_number;
}

static __inline__ int findCudaDevice(int argc, const char **argv)
{
    const int wanted = CUCHECK_WANTED_DEVICE_(argc, argv);
    return wanted >= 0 ? gpuDeviceInit(CUCHECK_DEVICE_(wanted).number)
                       : cucheck_use_device_(wanted);
}

static __inline__ int findIntegratedGPU(void)
{
    return cucheck_use_device_(CUCHECK_DEVICE_INTEGRATED_);
}

static __inline__ bool checkCudaCapabilities(int major, int minor)
{
    int number = 0;
    CUCHECK(cudaGetDevice(&number));
    return cucheck_report_capability_(" ", number, major, minor);
}

#endif
