// hangs CASE: waits that never end; and slow programs, which print "done". The limit is to be 1 s.
#include "gpu/cases.h"
#include "gpu/plain_cuda.h"

#include <cuda.h>

#include <cstdlib>
#include <thread>
#include <unistd.h>

static int *flag;

static __global__ void spin(const volatile int *ready)
{
    // clang-format off
    while (!*ready) {} // line: spins
    // clang-format on
}

static __global__ void half_a_barrier(int *result)
{
    __shared__ volatile int ready;
    ready = 0;
    __syncthreads();
    // clang-format off
    if (threadIdx.x < 64) {
        __syncthreads(); // line: barrier
        ready = 1;
    } else {
        while (!ready) {} // line: misses
    }
    // clang-format on
    *result = 1;
}

static __global__ void spin_after_a_barrier(const volatile int *ready)
{
    __syncthreads();
    while (!*ready) {
    }
}

static __device__ long long now_ns()
{
    long long now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

static __global__ void work_for(long long ns)
{
    for (const long long start = now_ns(); now_ns() - start < ns;) {
    }
}

static __global__ void never_loaded() {}

static void start()
{
    OK(cudaMallocHost(&flag, sizeof *flag));
    *flag = 0;
    work_for<<<1, 1>>>(0);
    OK(cudaDeviceSynchronize());
}

static void start_spinning(cudaStream_t stream = nullptr, unsigned blocks = 3)
{
    spin<<<blocks, 64, 0, stream>>>(flag); // line: launched
}

static void wait()
{
    OK(cudaDeviceSynchronize()); // line: waits
    puts("done");
}

static void poll()
{
    while (cudaStreamQuery(nullptr) == cudaErrorNotReady) // line: polls
        usleep(1000);
    puts("done");
}

static void queue_slow_work()
{
    for (int i = 0; i < 15; i++)
        work_for<<<1, 1>>>(150000000);
}

static void await_value(cudaStream_t stream)
{
    OK(cuStreamWaitValue32(stream, reinterpret_cast<CUdeviceptr>(flag), 7, 0)); // line: awaits
    work_for<<<1, 1, 0, stream>>>(0);
}

static void queue_stuck_function()
{
    const auto stuck = [](void *) { pause(); };
    OK(cudaLaunchHostFunc(nullptr, stuck, nullptr)); // line: queued
}

static void beat()
{
    for (cudaStream_t stream = new_stream();; usleep(1000)) {
        work_for<<<1, 1, 0, stream>>>(0);
        cudaStreamSynchronize(stream);
    }
}

static void spin_in_a_graph()
{
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    cudaStream_t stream = new_stream();
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    work_for<<<1, 1, 0, stream>>>(0);
    start_spinning(stream);
    OK(cudaStreamEndCapture(stream, &graph));
    OK(cudaGraphInstantiate(&runnable, graph));
    OK(cudaGraphLaunch(runnable, stream));
}

static void copy_back()
{
    int *values = nullptr;
    int value = 0;
    OK(cudaMalloc(&values, sizeof value));
    OK(cudaMemcpy(&value, values, sizeof value, cudaMemcpyDeviceToHost));
    puts("done");
}

// clang-format off
#define CASES(X) \
    X(spin_on_a_flag, start(); start_spinning(); work_for<<<1, 1>>>(0); wait()) \
    X(barrier_deadlock, start(); half_a_barrier<<<2, 128>>>(flag); wait()) \
    X(value_never_written, start(); await_value(new_stream()); wait()) \
    X(stuck_callback, start(); queue_stuck_function(); wait()) \
    X(polled, start(); start_spinning(); poll()) \
    X(in_a_copy, start(); start_spinning(); copy_back()) \
    X(in_a_first_launch, start(); start_spinning(); never_loaded<<<1, 1>>>(); wait()) \
    X(in_a_load, start(); CUmodule module; start_spinning(); OK(cuModuleLoadData(&module, ".version 7.0\n.target sm_75\n.address_size 64\n.entry k() {ret;}\n")); wait()) \
    X(in_a_free, start(); void *memory = nullptr; OK(cudaMalloc(&memory, 4)); start_spinning(); OK(cudaFree(memory))) \
    X(in_a_full_queue, start(); start_spinning(); for (int i = 0; i < 100000; i++) work_for<<<1, 1>>>(0)) \
    X(in_a_reset, start(); start_spinning(); cudaDeviceReset()) \
    X(in_a_graph, start(); spin_in_a_graph(); wait()) \
    X(in_a_blocking_launch, setenv("CUDA_LAUNCH_BLOCKING", "1", 1); start(); start_spinning(); wait()) \
    X(after_a_reset, start(); OK(cudaDeviceReset()); start(); queue_slow_work(); start_spinning(); wait()) \
    X(in_a_second_context, start(); new_context(); start(); start_spinning(); wait()) \
    X(beside_a_heartbeat, start(); cudaStream_t stream = new_stream(); start_spinning(stream); std::thread(beat).detach(); cudaStreamSynchronize(stream)) \
    X(like_a_barrier, start(); spin_after_a_barrier<<<1, 128>>>(flag); wait()) \
    X(whole_gpu, start(); start_spinning(nullptr, 65536); wait()) \
    X(healthy_many_waits, start(); for (int i = 0; i < 15; i++) { work_for<<<1, 1>>>(150000000); OK(cudaDeviceSynchronize()); } wait()) \
    X(healthy_one_long_wait, start(); queue_slow_work(); wait()) \
    X(healthy_contexts, start(); OK(cudaDeviceReset()); start(); CUcontext other = new_context(); start(); OK(cuCtxDestroy(other)); queue_slow_work(); wait()) \
    X(healthy_long_copy, start(); queue_slow_work(); copy_back()) \
    X(healthy_long_poll, start(); queue_slow_work(); poll()) \
    X(healthy_slow_host, start(); start_spinning(); sleep(2); *flag = 1; wait())
// clang-format on
CASES(DEFINE_CASE)

int main(int argc, char **argv)
{
    static const named_case cases[] = {CASES(LIST_CASE)};
    return run_case(cases, argc, argv);
}
