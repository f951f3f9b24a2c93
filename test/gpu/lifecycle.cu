// lifecycle CASE: programs that must end the same way bare and watched. With no case, lists them.
// A healthy one prints its results and returns 0. A faulty one prints the status of the wait that
// fails when bare, and returns 9; if that wait succeeds, it prints "MISSED".
#include "gpu/cases.h"
#include "gpu/plain_cuda.h"

#include <cublas_v2.h>
#include <cuda.h>

#include <algorithm>
#include <atomic>
#include <cassert>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <fstream>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

static int *cell;
static const long far_away = 1L << 36;

static std::chrono::steady_clock::time_point faulted_at;

// How long a miss took tells a probe that was skipped from one that gave up.
static void print_failure(int status)
{
    const std::chrono::duration<double, std::milli> taken =
        std::chrono::steady_clock::now() - faulted_at;
    if (status)
        printf("status %d\n", status);
    else
        printf("MISSED, %.3f ms after the latest late_fault\n", taken.count());
    fflush(stdout);
}

// _exit, so that nothing but the wait itself can have caught the fault.
static void must_fail(int status)
{
    print_failure(status);
    _exit(status ? 9 : 0);
}

static __global__ void store(int *values, long index)
{
    values[index] = 1;
}

static __global__ void load(int *values, long index)
{
    values[0] = values[index];
}

static __global__ void prefetch(const int *values)
{
    asm volatile("prefetch.global.L2 [%0];" : : "l"(values));
}

static __global__ void add_one(int *values)
{
    values[0]++;
}

static __global__ void asserts(long index)
{
    assert(index == 0);
}

static __global__ void spin_until(const volatile int *flag)
{
    while (!*flag) {
    }
}

static __global__ void spin_for(long long cycles)
{
    for (const long long start = clock64(); clock64() - start < cycles;) {
    }
}

static __global__ void find_shared_memory(long *address)
{
    __shared__ int tile[32];
    *address = reinterpret_cast<long>(tile);
}

// Loading a kernel synchronises, so each is loaded before it matters.
static void start()
{
    OK(cudaMalloc(&cell, 1024));
    store<<<1, 1>>>(cell, 0);
    load<<<1, 1>>>(cell, 0);
    add_one<<<1, 1>>>(cell);
    OK(cudaDeviceSynchronize());
}

static void print_cell()
{
    int value = 0;
    OK(cudaMemcpy(&value, cell, sizeof value, cudaMemcpyDefault));
    printf("cell %d\n", value);
}

// The kernel ends before its store faults.
static void late_fault(cudaStream_t stream = nullptr)
{
    faulted_at = std::chrono::steady_clock::now();
    store<<<2, 64, 0, stream>>>(cell, far_away);
}

static void late_fault_then_wait()
{
    start();
    late_fault();
    must_fail(cudaDeviceSynchronize());
}

static CUmodule late_fault_through_driver()
{
    CUcontext context;
    CUmodule module;
    CUfunction kernel;
    OK(cuInit(0));
    OK(cuDevicePrimaryCtxRetain(&context, 0));
    OK(cuCtxSetCurrent(context));
    OK(cuModuleLoadData(&module, ".version 7.0\n.target sm_75\n.address_size 64\n.entry store_low()"
                                 "{.reg .u64 a; mov.u64 a, 4096; st.global.u32 [a], 1; ret;}\n"));
    OK(cuModuleGetFunction(&kernel, module, "store_low"));
    OK(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
    return module;
}

template <class During>
static void capture(cudaStreamCaptureMode mode, During during)
{
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    cudaStream_t stream = new_stream();
    OK(cudaStreamBeginCapture(stream, mode));
    add_one<<<1, 1, 0, stream>>>(cell);
    usleep(5000); // so that a probe is due
    during();
    add_one<<<1, 1, 0, stream>>>(cell);
    OK(cudaStreamEndCapture(stream, &graph));
    OK(cudaGraphInstantiate(&runnable, graph));
    OK(cudaGraphLaunch(runnable, stream));
    OK(cudaStreamSynchronize(stream));
    print_cell();
}

static void wait_relaxed(cudaStream_t stream)
{
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    OK(cudaThreadExchangeStreamCaptureMode(&mode));
    OK(cudaStreamSynchronize(stream));
    OK(cudaThreadExchangeStreamCaptureMode(&mode));
}

// Every hardware queue waits for the host, which must first get past its own waits.
static void block_all_queues()
{
    int *flag = nullptr;
    cudaEvent_t done;
    std::vector<cudaStream_t> streams(40);
    OK(cudaMallocHost(&flag, sizeof *flag));
    OK(cudaEventCreate(&done));
    *flag = 1;
    spin_until<<<1, 1>>>(flag);
    for (cudaStream_t &stream : streams)
        stream = new_stream();
    OK(cudaEventRecord(done));
    OK(cudaDeviceSynchronize());
    *static_cast<volatile int *>(flag) = 0;
    for (cudaStream_t stream : streams) {
        spin_until<<<1, 1, 0, stream>>>(flag);
        store<<<1, 1, 0, stream>>>(cell, 1);
    }
    for (int i = 0; i < 20; i++) {
        usleep(3000);
        OK(cudaEventSynchronize(done));
    }
    *static_cast<volatile int *>(flag) = 1;
    OK(cudaDeviceSynchronize());
    print_cell();
}

static void count_on_threads()
{
    std::vector<std::thread> threads;
    threads.reserve(8);
    for (int i = 0; i < 8; i++) {
        threads.emplace_back([i] {
            for (int round = 0; round < 100; round++) {
                add_one<<<1, 1, 0, cudaStreamPerThread>>>(cell + 8L * i);
                OK(cudaStreamSynchronize(cudaStreamPerThread));
            }
        });
    }
    for (std::thread &thread : threads)
        thread.join();
    print_cell();
}

static void dot(const float *values)
{
    cublasHandle_t handle;
    float result = 0;
    OK(cublasCreate(&handle));
    const int status = cublasSdot(handle, 4, values, 1, values, 1, &result);
    if (values != reinterpret_cast<float *>(cell))
        must_fail(status != 0);
    printf("dot %d %g\n", status, result);
}

static cudaEvent_t recorded_event()
{
    cudaEvent_t event;
    OK(cudaEventCreate(&event));
    OK(cudaEventRecord(event));
    return event;
}

template <class Query>
static int poll_until_ready(Query query)
{
    cudaError_t status;
    while ((status = query()) == cudaErrorNotReady) {
    }
    return status;
}

static void far_load()
{
    long address = 0;
    find_shared_memory<<<1, 1>>>(reinterpret_cast<long *>(cell));
    OK(cudaMemcpy(&address, cell, sizeof address, cudaMemcpyDefault));
    load<<<1, 1>>>(cell, (address - reinterpret_cast<long>(cell)) / 4);
}

static void fault_in_a_graph()
{
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    cudaStream_t stream = new_stream();
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    late_fault(stream);
    OK(cudaStreamEndCapture(stream, &graph));
    OK(cudaGraphInstantiate(&runnable, graph));
    OK(cudaGraphLaunch(runnable, stream));
    must_fail(cudaStreamSynchronize(stream));
}

static __global__ void signal_then_store(volatile int *flag, int *values, long index)
{
    *flag = 1;
    __threadfence_system();
    values[index] = 1;
}

static void fault_and_see_it_start()
{
    int *flag = nullptr;
    OK(cudaMallocHost(&flag, sizeof *flag));
    *flag = 0;
    signal_then_store<<<1, 1>>>(flag, cell, far_away);
    while (!*static_cast<volatile int *>(flag)) {
    }
    usleep(200);
}

static int status_of_child(void (*body)())
{
    int status = 0;
    fflush(stdout);
    if (fork() == 0) {
        body();
        exit(0);
    }
    wait(&status);
    return status;
}

static void end_with(int status)
{
    print_failure(status);
    exit(status ? 9 : 0);
}

// What a pipeline queues behind its kernel, and what the host then sees of it.
static volatile int *seen;
static std::atomic<int> function_runs, callback_status{-1};

static __global__ void publish(volatile int *to)
{
    to[blockIdx.x] = 1;
}

static void count_run(void *)
{
    function_runs++;
}

static void take_status(cudaStream_t, cudaError_t status, void *)
{
    callback_status = status;
}

enum class behind { copy, host_function, kernel, write, graph, copy_in_graph };

static void queue_behind(behind what, cudaStream_t stream)
{
    if (what == behind::kernel)
        publish<<<256, 1, 0, stream>>>(seen);
    if (what == behind::write)
        OK(cuStreamWriteValue32(stream, reinterpret_cast<CUdeviceptr>(seen), 1, 0));
    if (what == behind::copy || what == behind::copy_in_graph)
        OK(cudaMemcpyAsync(const_cast<int *>(seen), cell, 4, cudaMemcpyDefault, stream));
    OK(cudaLaunchHostFunc(stream, count_run, nullptr));
}

// With `index` 0, the kernel is healthy.
template <class Kernel>
static void pipeline(Kernel kernel, long index, behind what)
{
    static std::ofstream results("/dev/stdout", std::ios::app); // written by its destructor
    int *pinned = nullptr;
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    start();
    OK(cudaMallocHost(&pinned, 256 * sizeof *pinned));
    seen = pinned;
    publish<<<1, 1>>>(seen);
    spin_until<<<1, 1>>>(pinned);
    kernel(nullptr, 0);
    OK(cudaStreamAddCallback(nullptr, take_status, nullptr, 0));
    OK(cudaDeviceSynchronize());
    memset(pinned, 0, 256 * sizeof *pinned);
    callback_status = -1;
    cudaStream_t stream = new_stream();
    // The kernel waits for all to be queued. Other processes may hold this one up for seconds.
    int *go = nullptr;
    OK(cudaMallocHost(&go, sizeof *go));
    *go = 0;
    const bool is_captured = what == behind::graph || what == behind::copy_in_graph;
    if (is_captured)
        OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    spin_until<<<1, 1, 0, stream>>>(go);
    kernel(stream, index);
    queue_behind(what, stream);
    if (is_captured) {
        OK(cudaStreamEndCapture(stream, &graph));
        OK(cudaGraphInstantiate(&runnable, graph));
        OK(cudaGraphLaunch(runnable, stream));
    }
    OK(cudaStreamAddCallback(stream, take_status, nullptr, 0));
    *static_cast<volatile int *>(go) = 1;
    const int status = cudaStreamSynchronize(stream);
    for (int ms = 0; ms < 2000 && callback_status < 0; ms++)
        usleep(1000);
    int landed = 0;
    for (int i = 0; i < 256; i++)
        landed += seen[i] != 0;
    results << "status " << status << ", callback " << callback_status << ", " << function_runs
            << " host functions, " << landed << " words\n";
    exit(status ? 9 : 0);
}

static void storing(cudaStream_t stream, long index)
{
    store<<<2, 64, 0, stream>>>(cell, index);
}

static void loading(cudaStream_t stream, long index)
{
    load<<<1, 1, 0, stream>>>(cell, index);
}

static void misaligning(cudaStream_t stream, long index)
{
    store<<<1, 1, 0, stream>>>(reinterpret_cast<int *>(reinterpret_cast<char *>(cell) + index), 0);
}

static void asserting(cudaStream_t stream, long index)
{
    asserts<<<1, 1, 0, stream>>>(index);
}

static void sleep_in_waits()
{
    OK(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
}

// As torch.profiler does. CUPTI names its library.
static void attach_profiler()
{
    enum { CONCURRENT_KERNELS = 10 };
    start();
    void *const cupti = dlopen(getenv("CUPTI") ? getenv("CUPTI") : "libcupti.so", RTLD_NOW);
    OK(cupti == nullptr);
    OK(reinterpret_cast<int (*)(int)>(dlsym(cupti, "cuptiActivityEnable"))(CONCURRENT_KERNELS));
}

static void read_host_node()
{
    cudaGraph_t graph;
    cudaGraphNode_t node;
    cudaGraphExec_t runnable;
    cudaHostNodeParams given = {count_run, nullptr};
    OK(cudaGraphCreate(&graph, 0));
    OK(cudaGraphAddHostNode(&node, graph, nullptr, 0, &given));
    OK(cudaGraphHostNodeGetParams(node, &given));
    OK(cudaGraphInstantiate(&runnable, graph));
    for (int i = 0; i < 3; i++)
        OK(cudaGraphLaunch(runnable, nullptr));
    OK(cudaDeviceSynchronize());
    printf("same %d, runs %d\n", given.fn == count_run, function_runs.load());
}

// Bare, these calls come too soon to learn of the fault.
static void call_on_after_fault()
{
    late_fault();
    add_one<<<1, 1>>>(cell);
    printf("launch %d\n", cudaGetLastError());
    printf("memset %d\n", cudaMemsetAsync(cell, 0, 4));
    must_fail(cudaDeviceSynchronize());
}

static void download_after_fault()
{
    int *pinned = nullptr;
    OK(cudaMallocHost(&pinned, sizeof *pinned));
    *pinned = 42;
    late_fault();
    printf("copy %d\n", cudaMemcpyAsync(pinned, cell, sizeof *pinned, cudaMemcpyDeviceToHost));
    const int status = cudaDeviceSynchronize();
    printf("value %d\n", *pinned);
    end_with(status);
}

// The kernel of one round gets `index`, and each round's download has a word of its own.
template <class Kernel>
static void download_in_loop(Kernel kernel, long index)
{
    const int rounds = 6000;
    const int odd_round = 5000;
    int *pinned = nullptr;
    start();
    kernel(nullptr, 0);
    OK(cudaMallocHost(&pinned, rounds * sizeof *pinned));
    memset(pinned, 0, rounds * sizeof *pinned);
    for (int round = 0; round < rounds; round++) {
        kernel(nullptr, round == odd_round ? index : 0);
        cudaMemcpyAsync(pinned + round, cell, sizeof *pinned, cudaMemcpyDeviceToHost);
    }
    const int status = cudaDeviceSynchronize();
    printf("status %d, %ld words\n", status, std::count(pinned, pinned + rounds, 1));
    exit(status ? 9 : 0);
}

static void download_then_rest()
{
    int *pinned = nullptr;
    start();
    OK(cudaMallocHost(&pinned, sizeof *pinned));
    for (int i = 0; i < 6000; i++)
        OK(cudaMemcpyAsync(pinned, cell, sizeof *pinned, cudaMemcpyDeviceToHost));
    OK(cudaDeviceSynchronize());
    usleep(200000);
}

// A graph that is built node by node, with its copy in a child.
static void download_in_built_graph(long index)
{
    int *pinned = nullptr;
    cudaGraph_t graph;
    cudaGraph_t child;
    cudaGraphNode_t first;
    cudaGraphNode_t node;
    cudaGraphExec_t runnable;
    void *arguments[] = {&cell, &index};
    const cudaKernelNodeParams launch = {
        reinterpret_cast<void *>(store), 2, 64, 0, arguments, nullptr};
    start();
    OK(cudaMallocHost(&pinned, sizeof *pinned));
    *pinned = 42;
    OK(cudaGraphCreate(&graph, 0));
    OK(cudaGraphCreate(&child, 0));
    OK(cudaGraphAddMemcpyNode1D(&node, child, nullptr, 0, pinned, cell, 4, cudaMemcpyDefault));
    OK(cudaGraphAddKernelNode(&first, graph, nullptr, 0, &launch));
    OK(cudaGraphAddChildGraphNode(&node, graph, &first, 1, child));
    OK(cudaGraphInstantiate(&runnable, graph));
    OK(cudaGraphLaunch(runnable, nullptr));
    const int status = cudaDeviceSynchronize();
    printf("status %d, value %d\n", status, *pinned);
    exit(status ? 9 : 0);
}

static void exit_in_callback()
{
    late_fault();
    cudaStreamAddCallback(
        nullptr, [](cudaStream_t, cudaError_t status, void *) { _exit(status ? 9 : 0); }, nullptr,
        0);
    sleep(30);
}

// For longer than the library waits for a listed page fault to show.
static void linger()
{
    sleep(14);
}

// clang-format off
#define CASES(X) \
    X(healthy_plain, start(); print_cell()) \
    X(healthy_long_kernels, start(); for (int i = 0; i < 5; i++) { spin_for<<<1, 1>>>(10000000); OK(cudaDeviceSynchronize()); } print_cell()) \
    X(healthy_threads, start(); count_on_threads()) \
    X(healthy_blocked_queues, start(); block_all_queues()) \
    X(healthy_one_queue, setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 1); start(); block_all_queues()) \
    X(healthy_wait_in_capture, start(); cudaStream_t other = new_stream(); capture(cudaStreamCaptureModeGlobal, [=] { wait_relaxed(other); })) \
    X(healthy_thread_waits_in_capture, start(); cudaStream_t other = new_stream(); capture(cudaStreamCaptureModeGlobal, [=] { std::thread(wait_relaxed, other).join(); })) \
    X(healthy_destroy_in_capture, CUcontext other = new_context(); start(); OK(cuCtxPopCurrent(&other)); start(); capture(cudaStreamCaptureModeGlobal, [=] { cuCtxDestroy(other); })) \
    X(healthy_resets, for (int i = 0; i < 2; i++) { start(); print_cell(); add_one<<<1, 1>>>(cell); OK(cudaDeviceReset()); }) \
    X(healthy_exit_with_work_running, start(); int *flag; OK(cudaMallocHost(&flag, 4)); *flag = 0; print_cell(); spin_until<<<1, 1>>>(flag)) \
    X(healthy_release_with_work_running, start(); int *flag; CUcontext shared; OK(cudaMallocHost(&flag, 4)); *flag = 0; print_cell(); spin_until<<<1, 1>>>(flag); OK(cuDevicePrimaryCtxRetain(&shared, 0)); OK(cuDevicePrimaryCtxRelease(0)); *flag = 1) \
    X(healthy_fork, start(); printf("child %d\n", status_of_child([] {})); print_cell()) \
    X(healthy_host_function, start(); OK(cudaLaunchHostFunc(nullptr, [](void *) { usleep(5000); printf("inside %d\n", cudaStreamQuery(nullptr)); }, nullptr)); print_cell()) \
    X(healthy_failed_calls, start(); printf("%d %d\n", cudaFree(cell + 1), cudaEventSynchronize(nullptr)); usleep(5000); OK(cudaDeviceSynchronize()); printf("%d\n", cudaGetLastError() != 0)) \
    X(healthy_cublas, start(); OK(cudaMemset(cell, 0, 16)); dot(reinterpret_cast<float *>(cell))) \
    X(healthy_pipeline, pipeline(storing, 0, behind::copy)) \
    X(healthy_pipeline_with_write, pipeline(storing, 0, behind::write)) \
    X(healthy_pipeline_in_graph, pipeline(storing, 0, behind::graph)) \
    X(healthy_sleeping_waits, sleep_in_waits(); pipeline(storing, 0, behind::kernel)) \
    X(healthy_host_node, start(); read_host_node()) \
    X(healthy_copy_in_graph, pipeline(storing, 0, behind::copy_in_graph)) \
    X(healthy_copy_in_built_graph, download_in_built_graph(0)) \
    X(healthy_copy_in_loop, download_in_loop(storing, 0)) \
    X(healthy_copy_in_loops_with_reset, download_then_rest(); OK(cudaDeviceReset()); download_then_rest(); download_in_loop(storing, 0)) \
    X(faulty_nameless_copy_in_graph, pipeline(storing, far_away, behind::copy_in_graph)) \
    X(faulty_nameless_copy_in_built_graph, download_in_built_graph(far_away)) \
    X(faulty_nameless_copy_in_loop, download_in_loop(storing, far_away)) \
    X(faulty_load_then_copy_in_loop, download_in_loop(loading, far_away)) \
    X(faulty_nameless_copy_in_loop_after_reset, download_then_rest(); OK(cudaDeviceReset()); download_in_loop(storing, far_away)) \
    X(faulty_nameless_copy_in_graph_asleep, sleep_in_waits(); pipeline(storing, far_away, behind::copy_in_graph)) \
    X(faulty_misaligned_then_copy_in_graph, pipeline(misaligning, 1, behind::copy_in_graph)) \
    X(faulty_assert_then_copy_in_graph, pipeline(asserting, 1, behind::copy_in_graph)) \
    X(faulty_assert_then_copy_in_loop, download_in_loop(asserting, 1)) \
    X(faulty_after_copy_in_loop, download_then_rest(); download_after_fault()) \
    X(faulty_store_then_copy, pipeline(storing, far_away, behind::copy)) \
    X(faulty_store_then_host_function, pipeline(storing, far_away, behind::host_function)) \
    X(faulty_store_then_kernel, pipeline(storing, far_away, behind::kernel)) \
    X(faulty_store_then_write, pipeline(storing, far_away, behind::write)) \
    X(faulty_store_then_host_node, pipeline(storing, far_away, behind::graph)) \
    X(faulty_load_then_kernel, pipeline(loading, far_away, behind::kernel)) \
    X(faulty_assert_then_copy, pipeline(asserting, 1, behind::copy)) \
    X(faulty_sleeping_wait, sleep_in_waits(); pipeline(loading, far_away, behind::copy)) \
    X(faulty_nameless_profiled, attach_profiler(); pipeline(asserting, 1, behind::copy)) \
    X(faulty_nameless_profiled_asleep, sleep_in_waits(); attach_profiler(); pipeline(loading, far_away, behind::copy)) \
    X(faulty_nameless_profiled_reset, attach_profiler(); late_fault(); const int status = cudaDeviceSynchronize(); printf("reset %d\n", cudaDeviceReset()); end_with(status)) \
    X(faulty_calls_go_on, start(); call_on_after_fault()) \
    X(faulty_download_is_queued, start(); download_after_fault()) \
    X(faulty_callback_exits, start(); exit_in_callback()) \
    X(faulty_device_wait, late_fault_then_wait()) \
    X(faulty_stream_wait, start(); cudaStream_t stream = new_stream(); late_fault(stream); must_fail(cudaStreamSynchronize(stream))) \
    X(faulty_per_thread_stream, start(); late_fault(cudaStreamPerThread); must_fail(cudaStreamSynchronize(cudaStreamPerThread))) \
    X(faulty_event_wait, start(); late_fault(); must_fail(cudaEventSynchronize(recorded_event()))) \
    X(faulty_stream_query, start(); late_fault(); must_fail(poll_until_ready([] { return cudaStreamQuery(nullptr); }))) \
    X(faulty_event_query, start(); late_fault(); cudaEvent_t event = recorded_event(); must_fail(poll_until_ready([=] { return cudaEventQuery(event); }))) \
    X(faulty_copy, start(); int value; late_fault(); must_fail(cudaMemcpy(&value, cell, 4, cudaMemcpyDefault))) \
    X(faulty_copy_after_host_work, start(); int value; late_fault(); usleep(3500); must_fail(cudaMemcpy(&value, cell, 4, cudaMemcpyDefault))) \
    X(faulty_copy_called_async, start(); int value; late_fault(); must_fail(cudaMemcpyAsync(&value, cell, 4, cudaMemcpyDefault))) \
    X(faulty_free, start(); late_fault(); must_fail(cudaFree(cell))) \
    X(faulty_blocking_launch, setenv("CUDA_LAUNCH_BLOCKING", "1", 1); start(); late_fault(); must_fail(cudaGetLastError())) \
    X(faulty_after_a_pause, start(); late_fault(); usleep(11000); must_fail(cudaDeviceSynchronize())) \
    X(faulty_other_thread_waits, start(); late_fault(); std::thread([] { must_fail(cudaDeviceSynchronize()); }).join()) \
    X(faulty_live_warp, start(); load<<<1, 1>>>(cell, far_away); add_one<<<1, 1>>>(cell); int value; must_fail(cudaMemcpy(&value, cell, 4, cudaMemcpyDefault))) \
    X(faulty_assert, start(); asserts<<<1, 1>>>(1); must_fail(cudaDeviceSynchronize())) \
    X(faulty_far_load, start(); far_load(); end_with(cudaDeviceSynchronize())) \
    X(faulty_graph, start(); fault_in_a_graph()) \
    X(faulty_cublas, start(); dot(reinterpret_cast<float *>(cell + far_away))) \
    X(faulty_nameless_in_second_context, start(); CUcontext context = new_context(); start(); late_fault(); cudaEvent_t event = recorded_event(); cuCtxPopCurrent(&context); must_fail(cudaEventSynchronize(event))) \
    X(faulty_popped, CUcontext context = new_context(); start(); late_fault(); const int status = cudaDeviceSynchronize(); cuCtxPopCurrent(&context); end_with(status)) \
    X(faulty_destructor, start(); static struct last { ~last() { late_fault_then_wait(); } } object) \
    X(faulty_just_after_a_probe, start(); usleep(5000); late_fault_then_wait()) \
    X(faulty_exit_handler, start(); atexit(late_fault_then_wait)) \
    X(faulty_reset, start(); late_fault(); const int status = cudaDeviceSynchronize(); cudaDeviceReset(); end_with(status)) \
    X(faulty_release, late_fault_through_driver(); const int status = cuCtxSynchronize(); cuDevicePrimaryCtxRelease(0); end_with(status)) \
    X(faulty_unload, CUmodule module = late_fault_through_driver(); const int status = cuCtxSynchronize(); cuModuleUnload(module); end_with(status)) \
    X(faulty_looked_up_destroy, CUcontext context = new_context(); start(); late_fault(); const int status = cudaDeviceSynchronize(); reinterpret_cast<decltype(&cuCtxDestroy)>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuCtxDestroy_v2"))(context); end_with(status)) \
    X(faulty_in_a_child, _exit(status_of_child(late_fault_then_wait) ? 9 : 0)) \
    X(ignored_status, start(); late_fault(); printf("status %d\n", cudaDeviceSynchronize())) \
    X(unwaited_exit, start(); fault_and_see_it_start()) \
    X(unwaited_reset, start(); late_fault(); cudaDeviceReset()) \
    X(unwaited_release, late_fault_through_driver(); cuDevicePrimaryCtxRelease(0)) \
    X(unwaited_slow_release, start(); spin_for<<<1, 1>>>(1); OK(cudaDeviceSynchronize()); spin_for<<<1, 1>>>(50000000); late_fault(); cuDevicePrimaryCtxRelease(0); _exit(0)) \
    X(slow_after_prefetch, start(); prefetch<<<1, 1>>>(cell + far_away); OK(cudaDeviceSynchronize()); linger(); print_cell()) \
    X(slow_after_unwaited_fault, start(); late_fault(); linger(); end_with(cudaDeviceSynchronize())) \
    X(slow_after_fault, start(); late_fault(); const int status = cudaDeviceSynchronize(); linger(); end_with(status)) \
    X(slow_after_lost_context, start(); CUcontext context = new_context(); start(); late_fault(); const int status = cudaDeviceSynchronize(); cuCtxDestroy(context); linger(); end_with(status)) \
    X(slow_spin, start(); spin_for<<<1, 1>>>(1L << 36); puts("spinning"); fflush(stdout); end_with(cudaDeviceSynchronize())) \
    X(slow_dump, start(); load<<<65536, 256>>>(cell, far_away); must_fail(cudaDeviceSynchronize()))
// clang-format on
CASES(DEFINE_CASE)

int main(int argc, char **argv)
{
    static const named_case cases[] = {CASES(LIST_CASE)};
    return run_case(cases, argc, argv);
}
