// What a healthy program pays.
#include "bench.h"

#include <cucheck.h>

static __global__ void empty() {}

// As the samples do it: a function that takes the status and the site.
template <class Status>
static void check_by_function(Status status, const char *call, const char *file, int line)
{
    if (status) {
        fprintf(stderr, "%s:%d: %s: %s\n", file, line, call, cudaGetErrorName(status));
        exit(1);
    }
}
#define CHECK_BY_FUNCTION(call) check_by_function(call, #call, __FILE__, __LINE__)

static void drain()
{
    CUCHECK(cudaDeviceSynchronize());
}

static void compare_checks()
{
    int device = 0;
    compare("A passing check of cudaGetDevice", 2001, 5000,
            {{"unchecked", REPEATING(cudaGetDevice(&device))},
             {"checkCudaErrors style", REPEATING(CHECK_BY_FUNCTION(cudaGetDevice(&device)))},
             {"CUCHECK", REPEATING(CUCHECK(cudaGetDevice(&device)))}});
    compare("A passing check of cudaLaunchKernel", 1001, 100,
            {{"unchecked", REPEATING(cudaLaunchKernel(empty, 1, 1, nullptr))},
             {"checkCudaErrors style",
              REPEATING(CHECK_BY_FUNCTION(cudaLaunchKernel(empty, 1, 1, nullptr)))},
             {"CUCHECK", REPEATING(CUCHECK(cudaLaunchKernel(empty, 1, 1, nullptr)))}},
            drain);
    compare("A launch check", 1001, 100,
            {{"unchecked", REPEATING(empty<<<1, 1>>>())},
             {"checkCudaErrors style",
              REPEATING(empty<<<1, 1>>>(); CHECK_BY_FUNCTION(cudaGetLastError()))},
             {"CUCHECK_LAUNCH", REPEATING(CUCHECK_LAUNCH(empty<<<1, 1>>>()))}},
            drain);
}

static void compare_timers()
{
    cudaStream_t stream;
    cudaEvent_t start;
    cudaEvent_t stop;
    CUCHECK(cudaStreamCreate(&stream));
    CUCHECK(cudaEventCreate(&start));
    CUCHECK(cudaEventCreate(&stop));
    CUCHECK_SCOPED_TIMER(timer, nullptr);
    CUCHECK_SCOPED_TIMER(named, "named");
    compare(
        "Start and stop of a timer", 501, 200,
        {{"two cudaEventRecord",
          REPEATING(cudaEventRecord(start, stream); cudaEventRecord(stop, stream))},
         {"timer, with laps",
          REPEATING(cucheck_timer_start(timer, stream); cucheck_timer_stop(timer))},
         {"named timer", REPEATING(cucheck_timer_start(named, stream); cucheck_timer_stop(named))}},
        drain);
}

static void compare_translations()
{
    static const cudaError_t codes[] = {cudaErrorInvalidValue, cudaErrorMemoryAllocation,
                                        cudaErrorNoKernelImageForDevice, cudaErrorIllegalAddress};
    compare("A translation", 101, 10000,
            {{"cudaGetErrorName", REPEATING(cudaGetErrorName(codes[i % 4]))},
             {"cucheck_name", REPEATING(cucheck_name(CUCHECK_LIB_CUDA, codes[i % 4]))},
             {"cucheck_cuda_string", REPEATING(cucheck_cuda_string(codes[i % 4]))}});
}

int main()
{
    drain();
    compare_checks();
    compare_timers();
    compare_translations();
}
