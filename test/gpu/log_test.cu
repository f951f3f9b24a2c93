// A reason in the driver's log is a cause only for functions that log every failure. This calls
// them with bad arguments of every sort.
#include <string>

#include "gpu/gpu.h"

static char host[1 << 16];
static int lines_logged, failures;
static std::string silent;

static __global__ void takes_one(int *) {}

// The functions that attribution.c marks SILENT may refuse an invalid value without a line. Other
// statuses that the runtime makes up for itself are never in the log, so no entry can match them.
static void judge(const char *function, cudaError_t status, int lines_before)
{
    static const std::string may_be_silent = " cudaMallocHost cudaHostAlloc cudaFuncSetAttribute "
                                             "cudaEventElapsedTime ";
    const bool is_excused =
        status == cudaErrorInvalidMemcpyDirection || status == cudaErrorInvalidDeviceFunction ||
        (status == cudaErrorInvalidValue &&
         (CUDART_VERSION < 13000 ||
          may_be_silent.find(std::string(" ") + function + " ") != std::string::npos));
    failures += status != cudaSuccess;
    if (status != cudaSuccess && lines_logged == lines_before && !is_excused)
        silent += std::string(function) + " " + std::to_string(status) + "\n";
    cudaGetLastError();
}

#define TRY(function, ...)                                     \
    do {                                                       \
        const int lines_before = lines_logged;                 \
        judge(#function, function(__VA_ARGS__), lines_before); \
    } while (0)

// NOLINTNEXTLINE(readability-non-const-parameter): CUDA takes it as void *
static void try_memory(char *device, cudaStream_t stream)
{
    void *memory = nullptr;
    size_t pitch = 0;
    for (void **result : {&memory, static_cast<void **>(nullptr)}) {
        for (const size_t size : {size_t{0}, size_t{4}, size_t{1} << 50}) {
            TRY(cudaMalloc, result, size);
            TRY(cudaMallocAsync, result, size, stream);
            TRY(cudaMallocHost, result, size);
            TRY(cudaMallocPitch, result, &pitch, size, 2);
            TRY(cudaHostAlloc, result, size, 99);
            TRY(cudaMallocManaged, result, size, 99);
        }
    }
    for (char *pointer : {host, device + 8}) {
        TRY(cudaFree, pointer);
        TRY(cudaFreeAsync, pointer, stream);
        TRY(cudaFreeHost, pointer);
        TRY(cudaHostUnregister, pointer);
        TRY(cudaHostRegister, pointer, 64, 1U << 31);
    }
}

static void try_copies(char *device, cudaStream_t stream)
{
    for (char *to : {static_cast<char *>(nullptr), host, device}) {
        for (const int kind : {1, 2, 3, 4, 5}) {
            TRY(cudaMemcpy, to, device, 4096, static_cast<cudaMemcpyKind>(kind));
            TRY(cudaMemcpyAsync, device, to, 4096, static_cast<cudaMemcpyKind>(kind), stream);
        }
        TRY(cudaMemset, to, 0, 4096);
        TRY(cudaMemsetAsync, to, 0, 4096, stream);
    }
}

static void try_handles(cudaStream_t stream)
{
    int number = 0;
    cudaEvent_t event = nullptr;
    cudaGraph_t graph = nullptr;
    for (const int device : {-1, 77}) {
        TRY(cudaSetDevice, device);
        TRY(cudaGetDeviceProperties, nullptr, device);
        TRY(cudaDeviceGetAttribute, &number, cudaDevAttrMax, device);
        TRY(cudaDeviceGetAttribute, nullptr, cudaDevAttrWarpSize, device);
        TRY(cudaDeviceEnablePeerAccess, device, 9);
    }
    TRY(cudaDeviceSetLimit, cudaLimitStackSize, size_t{1} << 50);
    TRY(cudaEventCreateWithFlags, &event, 99);
    TRY(cudaEventCreateWithFlags, nullptr, 0);
    TRY(cudaStreamCreateWithFlags, nullptr, 99);
    TRY(cudaStreamDestroy, nullptr);
    TRY(cudaStreamWaitEvent, stream, nullptr, 99);
    TRY(cudaStreamBeginCapture, stream, static_cast<cudaStreamCaptureMode>(3));
    TRY(cudaStreamEndCapture, stream, &graph);
    TRY(cudaEventRecord, nullptr, stream);
    TRY(cudaEventQuery, nullptr);
    TRY(cudaEventSynchronize, nullptr);
    TRY(cudaEventDestroy, nullptr);
    TRY(cudaGraphLaunch, nullptr, stream);
}

static void try_launches(cudaStream_t stream)
{
    int *argument = nullptr;
    void *arguments[] = {&argument};
    for (void *kernel : {reinterpret_cast<void *>(takes_one), static_cast<void *>(host),
                         static_cast<void *>(nullptr)}) {
        for (const unsigned size : {0U, 1U, 70000U}) {
            TRY(cudaLaunchKernel, kernel, dim3(1, size), 1, arguments, 1 << 20, stream);
            TRY(cudaLaunchKernel, kernel, 1, size, nullptr, 0, stream);
            TRY(cudaLaunchCooperativeKernel, kernel, size * 10, 1, arguments, 0, stream);
            TRY(cudaFuncSetAttribute, kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, -1);
        }
    }
}

GPU_TEST(listed_functions_log_every_failure)
{
    char *device = nullptr;
    cudaStream_t stream = new_stream();
    CUCHECK(cudaMalloc(&device, 1024));
#if CUDA_VERSION >= 12090
    cuLogsRegisterCallback([](void *, CUlogLevel, char *, size_t) { lines_logged++; }, nullptr,
                           nullptr);
#endif
    cudaSetDevice(77);
    if (lines_logged == 0)
        skip();
    try_memory(device, stream);
    try_copies(device, stream);
    try_handles(stream);
    try_launches(stream);
    assert_string_equal(silent.c_str(), "");
    assert_in_range(failures, 100, 1000);
    CUCHECK(cudaDeviceSynchronize());
}

int main()
{
    const CMUnitTest tests[] = {cmocka_unit_test(listed_functions_log_every_failure)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
