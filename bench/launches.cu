// A healthy program, for what a fault finder costs it. For each line on stdin, it
// runs a batch of that work and prints the ns for one item, so that several such processes can take
// turns.
#include "bench.h"
#include "gpu/plain_cuda.h"

#include <cstring>
#include <thread>
#include <vector>

static const int elements = 1 << 26;
static float *x, *y;
static cudaStream_t streams[8];

static __global__ void empty() {}

struct tensors {
    float *each[32];
};
static __global__ void takes(float *, float *, int, tensors) {}

static __global__ void spin(long long cycles)
{
    for (const long long start = clock64(); clock64() - start < cycles;) {
    }
}

static __global__ void store(float *values)
{
    values[blockIdx.x * blockDim.x + threadIdx.x] = 1;
}

static __global__ void axpy(const float *from, float *to)
{
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    to[i] += 2 * from[i];
}

static void wait_for(long long cycles)
{
    spin<<<1, 1>>>(cycles);
    cudaStreamSynchronize(nullptr);
}

static void download(bool waits)
{
    static void *pinned;
    if (!pinned)
        cudaMallocHost(&pinned, sizeof *x);
    empty<<<1, 1>>>();
    cudaMemcpyAsync(pinned, x, sizeof *x, cudaMemcpyDeviceToHost);
    if (waits)
        cudaStreamSynchronize(nullptr);
}

static void download_in_graph()
{
    static cudaGraphExec_t runnable;
    if (!runnable) {
        void *pinned = nullptr;
        cudaGraph_t graph;
        cudaStream_t stream = new_stream();
        OK(cudaMallocHost(&pinned, sizeof *x));
        OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        empty<<<1, 1, 0, stream>>>();
        OK(cudaMemcpyAsync(pinned, x, sizeof *x, cudaMemcpyDeviceToHost, stream));
        OK(cudaStreamEndCapture(stream, &graph));
        OK(cudaGraphInstantiate(&runnable, graph));
    }
    cudaGraphLaunch(runnable, nullptr);
}

// Just long enough for dumps to be resumed, and then paused again.
static void download_in_graph_seldom()
{
    download_in_graph();
    for (int i = 0; i < 26; i++)
        wait_for(8400000);
}

static void launch_from_threads()
{
    std::vector<std::thread> threads;
    for (cudaStream_t &stream : streams) {
        if (!stream)
            cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
        threads.emplace_back([stream] {
            for (int i = 0; i < 250; i++)
                empty<<<1, 1, 0, stream>>>();
        });
    }
    for (std::thread &thread : threads)
        thread.join();
}

static void allocate_and_free()
{
    void *memory = nullptr;
    cudaMallocAsync(&memory, 4096, nullptr);
    cudaFreeAsync(memory, nullptr);
}

static void malloc_and_free()
{
    void *memory = nullptr;
    cudaMalloc(&memory, 4000);
    cudaFree(memory);
}

// The context stays, so ask for this work last.
static void launch_beside_idle_context()
{
    static CUcontext idle;
    if (!idle) {
        idle = new_context();
        OK(cuCtxPopCurrent(&idle));
    }
    empty<<<1, 1>>>();
}

// A wait costs most beside the shortest kernel, and beside one just long enough to make a probe
// due.
static const struct work {
    const char *name;
    int count;
    void (*queue)();
} works[] = {
    {"launch", 500, [] { empty<<<1, 1>>>(); }},
    {"launch-280-bytes", 500, [] { takes<<<1, 1>>>(x, y, 1, {}); }},
    {"launch-beside-idle-context", 500, launch_beside_idle_context},
    {"8-threads-2000-launches", 1, launch_from_threads},
    {"malloc", 100, malloc_and_free},
    {"pool", 500, allocate_and_free},
    {"wait", 500, [] { wait_for(0); }},
    {"wait-0.1ms", 40, [] { wait_for(200000); }},
    {"wait-2ms", 3, [] { wait_for(4200000); }},
    {"download", 2000, [] { download(false); }},
    {"download-and-wait", 1000, [] { download(true); }},
    {"download-in-graph", 1000, download_in_graph},
    {"download-in-graph-seldom", 1, download_in_graph_seldom},
    {"store", 20, [] { store<<<elements / 1024, 1024>>>(y); }},
    {"axpy", 20, [] { axpy<<<elements / 256, 256>>>(x, y); }},
};

static bool run(const work &chosen, int count)
{
    for (int i = 0; i < count; i++)
        chosen.queue();
    return cudaDeviceSynchronize() == cudaSuccess;
}

// Each line names its work, or is empty for the first.
int main()
{
    char line[32];
    while (fgets(line, sizeof line, stdin)) {
        line[strcspn(line, "\n")] = '\0';
        const work *chosen = works;
        for (const work &each : works)
            chosen = strcmp(each.name, line) == 0 ? &each : chosen;
        if (*line && !x &&
            (cudaMalloc(&x, elements * sizeof *x) || cudaMalloc(&y, elements * sizeof *y)))
            return 1;
        // The first few bring this process back onto the GPU.
        const bool is_warm = run(*chosen, 1 + chosen->count / 10);
        const double start = now_ns();
        if (!is_warm || !run(*chosen, chosen->count))
            return 1;
        printf("%.0f\n", (now_ns() - start) / chosen->count);
        fflush(stdout);
    }
}
