// call_bugs CASE: calls that fail for everyday reasons. A test finds a line by its label.
#include "gpu/cases.h"

#include <cublas_v2.h>
#include <cuda.h>

#include <cucheck.h>

#include <csignal>
#include <cstdlib>
#include <thread>
#include <unistd.h>

static char host[8192];

static char *buffer(size_t size = 4096)
{
    char *memory = nullptr;
    CUCHECK(cudaMalloc(&memory, size)); // line: allocated
    return memory;
}

static char *freed_buffer(size_t size = 4096)
{
    char *memory = buffer(size);
    CUCHECK(cudaFree(memory)); // line: freed
    return memory;
}

static char *pinned_buffer()
{
    char *memory = nullptr;
    CUCHECK(cudaMallocHost(&memory, 4096));
    return memory;
}

static cudaStream_t new_stream()
{
    cudaStream_t stream;
    CUCHECK(cudaStreamCreate(&stream));
    return stream;
}

static cudaStream_t destroyed_stream()
{
    cudaStream_t stream = new_stream();
    CUCHECK(cudaStreamDestroy(stream)); // line: destroyed
    return stream;
}

static cudaGraphExec_t new_graph()
{
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    CUCHECK(cudaGraphCreate(&graph, 0));
    CUCHECK(cudaGraphInstantiate(&runnable, graph));
    return runnable;
}

static cudaGraphExec_t destroyed_graph()
{
    cudaGraphExec_t runnable = new_graph();
    CUCHECK(cudaGraphExecDestroy(runnable)); // line: graph_destroyed
    return runnable;
}

static cudaEvent_t new_event(unsigned flags = 0)
{
    cudaEvent_t event;
    CUCHECK(cudaEventCreateWithFlags(&event, flags)); // line: created
    return event;
}

static void time_between(cudaEvent_t start, cudaEvent_t end, bool records_start = true)
{
    float ms = 0;
    if (records_start)
        CUCHECK(cudaEventRecord(start));
    CUCHECK(cudaEventRecord(end));
    CUCHECK(cudaEventSynchronize(end));
    CUCHECK(cudaEventElapsedTime(&ms, start, end));
}

static __global__ void nothing() {}

static __global__ void hungry(float *values, int rounds)
{
    float live[120];
#pragma unroll
    for (int i = 0; i < 120; i++)
        live[i] = values[i * 1024 + threadIdx.x];
    while (rounds--) {
#pragma unroll
        for (int i = 0; i < 120; i++)
            live[i] = live[i] * live[(i + 7) % 120] + 1;
    }
#pragma unroll
    for (int i = 0; i < 120; i++)
        values[i * 1024 + threadIdx.x] = live[i];
}

static __global__ void big_frame(float *values, int at)
{
    volatile float scratch[65536];
    scratch[at] = values[0];
    values[1] = scratch[at / 2];
}

static size_t free_memory()
{
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    CUCHECK(cudaMemGetInfo(&free_bytes, &total_bytes));
    return free_bytes;
}

// Or as little more as the driver keeps back, which varies.
static void leave_free(size_t bytes)
{
    const size_t page = 2 << 20;
    size_t size = free_memory() - bytes;
    void *trial = nullptr;
    while (size > page && cudaMalloc(&trial, size) != cudaSuccess)
        size -= page;
    cudaGetLastError();
    CUCHECK(cudaFree(trial));
    buffer(size);
}

static void leak_until_full()
{
    buffer();
    for (void *lost = nullptr;;)
        CUCHECK(cudaMalloc(&lost, 1 << 30)); // line: leaked
}

static cudaStream_t capturing(cudaStreamCaptureMode mode)
{
    cudaStream_t stream = new_stream();
    CUCHECK(cudaStreamBeginCapture(stream, mode)); // line: capturing
    return stream;
}

static void record_across_contexts()
{
    cudaStream_t stream = new_stream();
    CUcontext other;
#if CUDA_VERSION >= 13000
    CUCHECK(cuCtxCreate(&other, nullptr, 0, 0)); // line: context
#else
    CUCHECK(cuCtxCreate(&other, 0, 0));
#endif
    CUCHECK(cudaEventRecord(new_event(), stream));
}

static void open_own_handle()
{
    cudaIpcMemHandle_t handle;
    void *mapped = nullptr;
    CUCHECK(cudaIpcGetMemHandle(&handle, buffer(4 << 20)));
    CUCHECK(cudaIpcOpenMemHandle(&mapped, handle, cudaIpcMemLazyEnablePeerAccess));
}

static void touch(char *memory)
{
    *static_cast<volatile char *>(memory) = 1; // line: touched
}

static void own_handler(int)
{
    _exit(42);
}

static void handle_segfaults()
{
    struct sigaction action = {};
    struct sigaction before = {};
    action.sa_handler = own_handler;
    sigaction(SIGSEGV, &action, &before);
    if (before.sa_handler != SIG_DFL)
        _exit(43);
}

static char *volatile nowhere;
static volatile int negative = -1000;

// clang-format off
#define CASES(X) \
    X(freed_twice, CUCHECK(cudaFree(freed_buffer()))) \
    X(freed_inside, CUCHECK(cudaFree(buffer() + 256))) \
    X(freed_from_malloc, buffer(); CUCHECK(cudaFree(malloc(256)))) \
    X(freed_from_stack, char local[16]; buffer(); CUCHECK(cudaFree(local))) \
    X(freed_pinned, CUCHECK(cudaFree(pinned_buffer()))) \
    X(freed_as_pinned, CUCHECK(cudaFreeHost(buffer()))) \
    X(freed_after_reset, buffer(1 << 28); char *old = buffer(); cudaDeviceReset(); CUCHECK(cudaFree(old))) \
    X(freed_twice_async, void *memory; CUCHECK(cudaMallocAsync(&memory, 64, nullptr)); CUCHECK(cudaFreeAsync(memory, nullptr)); CUCHECK(cudaFreeAsync(memory, nullptr))) \
    X(freed_twice_managed, void *memory; CUCHECK(cudaMallocManaged(&memory, 64)); CUCHECK(cudaFree(memory)); CUCHECK(cudaFree(memory))) \
    X(freed_inside_rows, char *rows; size_t pitch; CUCHECK(cudaMallocPitch(&rows, &pitch, 100, 4)); CUCHECK(cudaFree(rows + pitch))) \
    X(freed_registered, CUCHECK(cudaHostRegister(host, sizeof host, 0)); CUCHECK(cudaFree(host))) \
    X(copy_swapped, CUCHECK(cudaMemcpy(host, buffer(), 4096, cudaMemcpyHostToDevice))) \
    X(copy_swapped_back, CUCHECK(cudaMemcpyAsync(buffer(), host, 4096, cudaMemcpyDeviceToHost))) \
    X(copy_too_long, CUCHECK(cudaMemcpy(buffer() + 96, host, 4096, cudaMemcpyHostToDevice))) \
    X(copy_after_free, CUCHECK(cudaMemcpy(host, freed_buffer(), 16, cudaMemcpyDeviceToHost))) \
    X(copy_to_null, void *none = nullptr; cudaMalloc(&none, 1L << 44); CUCHECK(cudaMemcpy(none, host, 16, cudaMemcpyHostToDevice))) \
    X(copy_negative, CUCHECK(cudaMemcpy(buffer(), host, negative, cudaMemcpyHostToDevice))) \
    X(copy_rows_swapped, const char *rows = buffer(); CUCHECK(cudaMemcpy2D(host, 64, rows, 64, 64, 4, cudaMemcpyHostToDevice))) \
    X(set_too_long, CUCHECK(cudaMemset(buffer(), 0, 16384))) \
    X(set_host, buffer(); CUCHECK(cudaMemset(host, 0, 16))) \
    X(negative_size, buffer(negative)) \
    X(leak, leak_until_full()) \
    X(all_that_is_free, buffer(free_memory())) \
    X(full_for_cublas, cublasHandle_t blas; leave_free(8 << 20); CUCHECK(cublasCreate(&blas))) \
    X(local_memory, char *values = buffer(); leave_free(1L << 32); CUCHECK_LAUNCH(big_frame<<<1, 1>>>(reinterpret_cast<float *>(values), 0))) \
    X(registers, CUCHECK_LAUNCH(hungry<<<1, 1024>>>(reinterpret_cast<float *>(buffer()), 2))) \
    X(shared_without_opt_in, CUCHECK_LAUNCH(nothing<<<1, 1, 96 << 10>>>())) \
    X(shared_past_the_gpu, CUCHECK_LAUNCH(nothing<<<1, 1, 512 << 10>>>())) \
    X(opt_in_past_the_gpu, CUCHECK(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 512 << 10))) \
    X(stream_waited, CUCHECK(cudaStreamSynchronize(destroyed_stream()))) \
    X(stream_launched, CUCHECK_LAUNCH(nothing<<<1, 1, 0, destroyed_stream()>>>())) \
    X(stream_destroyed_twice, CUCHECK(cudaStreamDestroy(destroyed_stream()))) \
    X(stream_after_reset, cudaStream_t old = new_stream(); cudaDeviceReset(); CUCHECK(cudaStreamSynchronize(old))) \
    X(event_destroyed, cudaEvent_t event = new_event(); cudaEventDestroy(event); CUCHECK(cudaEventRecord(event))) \
    X(event_without_timing, time_between(new_event(), new_event(cudaEventDisableTiming))) \
    X(event_unrecorded, time_between(new_event(), new_event(), false)) \
    X(capture_of_another_thread, capturing(cudaStreamCaptureModeThreadLocal); std::thread([] { CUCHECK(cudaDeviceSynchronize()); }).join()) \
    X(capture_of_this_thread, capturing(cudaStreamCaptureModeGlobal); buffer()) \
    X(graph_launched, CUCHECK(cudaGraphLaunch(destroyed_graph(), nullptr))) \
    X(like_a_destroyed_graph, destroyed_graph(); cudaGraphExec_t runnable = new_graph(); CUCHECK(cudaGraphLaunch(runnable, destroyed_stream()))) \
    X(capture_broken, cudaGraph_t graph; cudaStream_t stream = capturing(cudaStreamCaptureModeGlobal); std::thread([] { cudaDeviceSynchronize(); }).join(); CUCHECK(cudaStreamEndCapture(stream, &graph))) \
    X(other_context, record_across_contexts()) \
    X(own_ipc_handle, open_own_handle()) \
    X(stored_status, const cudaError_t status = cudaFree(freed_buffer()); CUCHECK(status)) \
    X(like_a_double_free, cudaFree(freed_buffer()); CUCHECK(cudaMalloc(static_cast<void **>(nullptr), 1))) \
    X(like_a_swapped_copy, CUCHECK(cudaMemcpy(host, host + 16, 16, cudaMemcpyHostToDevice))) \
    X(like_a_negative_size, buffer(1L << 50)) \
    X(like_too_many_registers, CUCHECK_LAUNCH(nothing<<<1, 2048>>>())) \
    X(touch_device_memory, touch(buffer() + 8)) \
    X(touch_freed_pinned, char *memory = pinned_buffer(); cudaFreeHost(memory); touch(memory)) \
    X(touch_null, buffer(); touch(nowhere)) \
    X(touch_with_early_handler, handle_segfaults(); touch(buffer())) \
    X(touch_with_late_handler, char *memory = buffer(); handle_segfaults(); touch(memory))
// clang-format on
CASES(DEFINE_CASE)

int main(int argc, char **argv)
{
    static const named_case cases[] = {CASES(LIST_CASE)};
    return run_case(cases, argc, argv);
}
