// What the programs for the checks `order` and `unwritten` share. Usage: PROGRAM CASE [fixed]
// Exit status: 0 for right numbers, 3 for wrong ones, 8 after a failed call, 77 if it cannot run.
//
// A case with "line:" comments has a bug unless it is run as `fixed`, and its report must name
// those lines. A case without them is right.
#ifndef GPU_RACES_H
#define GPU_RACES_H

#include "gpu/cases.h"
#include "gpu/plain_cuda.h"

#include <cuda_runtime.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

constexpr int threads = 256;
constexpr int blocks = 256;
constexpr int count = blocks * threads;
constexpr int half_count = count / 2;
constexpr size_t bytes = count * sizeof(float);
constexpr cudaMemcpyKind to_device = cudaMemcpyHostToDevice;
constexpr cudaMemcpyKind to_host = cudaMemcpyDeviceToHost;
constexpr cudaMemcpyKind on_device = cudaMemcpyDeviceToDevice;

inline bool fixed;
inline std::vector<named_case> all_cases;

#define CASE(name)                                                                          \
    static void name();                                                                     \
    static const named_case name##_entry = all_cases.emplace_back(named_case{#name, name}); \
    static void name()

inline int run_chosen_case(int argc, char **argv)
{
    fixed = argc > 2 && strcmp(argv[2], "fixed") == 0;
    return run_case(all_cases, argc, argv);
}

// ---- Kernels

inline __device__ int thread_index()
{
    return static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
}

inline __device__ void spend_cycles(long long cycles)
{
    const long long start = clock64();
    while (clock64() - start < cycles) {
    }
}

[[maybe_unused]] static __global__ void fill(float *out, float value, int length = count)
{
    const int i = thread_index();
    if (i < length)
        out[i] = value;
}

[[maybe_unused]] static __global__ void twice(float *out, const float *in, int length = count)
{
    const int i = thread_index();
    if (i < length)
        out[i] = 2 * in[i];
}

[[maybe_unused]] static __global__ void add(float *values, float amount, int length = count)
{
    const int i = thread_index();
    if (i < length)
        values[i] += amount;
}

[[maybe_unused]] static __global__ void sum_into(float *total, const float *in)
{
    atomicAdd(total, in[thread_index()]);
}

// A kernel's first launch loads it, which may wait for other kernels.
template <class Kernel>
cudaFuncAttributes load_kernel(Kernel *kernel)
{
    cudaFuncAttributes attributes;
    OK(cudaFuncGetAttributes(&attributes, reinterpret_cast<const void *>(kernel)));
    return attributes;
}

// ---- Memory

template <class Value = float>
Value *unwritten(size_t length = count)
{
    void *memory = nullptr;
    OK(cudaMalloc(&memory, length * sizeof(Value)));
    return static_cast<Value *>(memory);
}

// This and `filled` wait for the device, so a case calls them before the work that it is about.
template <class Value>
Value *uploaded(const std::vector<Value> &values)
{
    auto *const memory = unwritten<Value>(values.size());
    OK(cudaMemcpy(memory, values.data(), values.size() * sizeof(Value), to_device));
    OK(cudaDeviceSynchronize());
    return memory;
}

template <class Value = float>
Value *filled(double value, size_t length = count)
{
    return uploaded(std::vector<Value>(length, static_cast<Value>(value)));
}

template <class Value = float>
Value *pinned(double value, size_t length = count)
{
    void *memory = nullptr;
    OK(cudaHostAlloc(&memory, length * sizeof(Value), cudaHostAllocMapped));
    std::fill_n(static_cast<Value *>(memory), length, static_cast<Value>(value));
    return static_cast<Value *>(memory);
}

template <class Value = float>
Value *managed(double value, size_t length = count)
{
    void *memory = nullptr;
    OK(cudaMallocManaged(&memory, length * sizeof(Value)));
    std::fill_n(static_cast<Value *>(memory), length, static_cast<Value>(value));
    return static_cast<Value *>(memory);
}

inline float *registered(float value)
{
    auto *const memory = static_cast<float *>(aligned_alloc(1U << 16U, bytes));
    std::fill_n(memory, count, value);
    OK(cudaHostRegister(memory, bytes, cudaHostRegisterDefault));
    return memory;
}

// ---- Order

// Long enough for queued work to end, so that a race gives the right numbers. It orders nothing.
inline void let_time_pass()
{
    usleep(30000);
}

inline cudaStream_t blocking_stream()
{
    cudaStream_t stream;
    OK(cudaStreamCreate(&stream));
    return stream;
}

inline cudaEvent_t new_event()
{
    cudaEvent_t event;
    OK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    return event;
}

inline void wait_for(cudaStream_t waiter, cudaStream_t other)
{
    cudaEvent_t event = new_event();
    OK(cudaEventRecord(event, other));
    OK(cudaStreamWaitEvent(waiter, event));
    OK(cudaEventDestroy(event));
}

inline void wait_if_fixed(cudaStream_t waiter, cudaStream_t other)
{
    if (fixed)
        wait_for(waiter, other);
    else
        let_time_pass();
}

inline void synchronize_if_fixed(cudaStream_t stream)
{
    if (fixed)
        OK(cudaStreamSynchronize(stream));
    else
        let_time_pass();
}

// ---- Graphs

inline void begin_capture(cudaStream_t stream)
{
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
}

inline cudaGraph_t end_capture(cudaStream_t stream)
{
    cudaGraph_t graph;
    OK(cudaStreamEndCapture(stream, &graph));
    return graph;
}

inline cudaGraphExec_t instantiate(cudaGraph_t graph)
{
    cudaGraphExec_t executable;
    OK(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    return executable;
}

// ---- Results

template <class Value>
void expect_on_host(const Value *values, double wanted, size_t length = count)
{
    for (size_t i = 0; i < length; i++) {
        if (static_cast<double>(values[i]) != wanted) {
            printf("value %zu is %g, not %g\n", i, static_cast<double>(values[i]), wanted);
            exit(3);
        }
    }
}

template <class Value>
std::vector<Value> downloaded(const Value *values, size_t length = count)
{
    std::vector<Value> copy(length);
    OK(cudaGetLastError());
    OK(cudaDeviceSynchronize());
    OK(cudaMemcpy(copy.data(), values, length * sizeof(Value), cudaMemcpyDefault));
    return copy;
}

// Waits for the device first.
template <class Value>
void expect(const Value *values, double wanted, size_t length = count)
{
    expect_on_host(downloaded(values, length).data(), wanted, length);
}

inline void expect_value(double value, double wanted)
{
    OK(cudaGetLastError());
    OK(cudaDeviceSynchronize());
    expect_on_host(&value, wanted, 1);
}

#endif
