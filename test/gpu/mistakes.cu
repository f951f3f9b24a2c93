// Failures that need a process of their own. mistakes.sh runs each by name.
#include <cublas_v2.h>
#include <cucheck.h>
#include <cufft.h>
#include <helper_cuda.h>

#include <sys/wait.h>
#include <unistd.h>

static __global__ void store(int *where)
{
    if (where)
        *where = 1;
}

static void poison()
{
    store<<<1, 1>>>(reinterpret_cast<int *>(16)); // NOLINT(performance-no-int-to-ptr)
    usleep(200000);
}

static void poisoned()
{
    cublasHandle_t handle;
    cufftHandle plan;
    void *memory = nullptr;
    poison();
    CUCHECK_TRY(cublasCreate(&handle));
    CUCHECK_TRY(cufftPlan1d(&plan, 64, CUFFT_C2C, 1));
    CUCHECK_TRY_LAUNCH(store<<<1, 1>>>(nullptr));
    cudaDeviceReset();
    CUCHECK_TRY(cudaMalloc(&memory, 8));
}

static void library_faults()
{
    cublasHandle_t handle;
    float result = 0;
    const auto *const nowhere = reinterpret_cast<float *>(16); // NOLINT(performance-no-int-to-ptr)
    CUCHECK(cublasCreate(&handle));
    CUCHECK(cublasSdot(handle, 4, nowhere, 1, nowhere, 1, &result));
}

static void synchronous()
{
    for (const unsigned flags : {cudaStreamDefault, cudaStreamNonBlocking}) {
        cudaStream_t stream;
        cudaGraph_t graph;
        CUCHECK(cudaStreamCreateWithFlags(&stream, flags));
        CUCHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        CUCHECK_LAUNCH(store<<<1, 1, 0, stream>>>(nullptr));
        CUCHECK(cudaStreamEndCapture(stream, &graph));
    }
    int *const nowhere = reinterpret_cast<int *>(16); // NOLINT(performance-no-int-to-ptr)
    CUCHECK_LAUNCH(store<<<1, 1>>>(nowhere));
}

static void launch()
{
    CUCHECK_LAUNCH(store<<<1, 1>>>(nullptr));
}

static void library()
{
    cublasHandle_t handle;
    CUCHECK(cublasCreate(&handle));
}

static void forked()
{
    CUCHECK(cudaFree(nullptr));
    for (auto *mistake : {launch, library}) {
        if (fork() == 0)
            mistake();
        wait(nullptr);
    }
}

// Fills the GPU, then has a new process start CUDA.
static void crowded()
{
    void *block = nullptr;
    for (size_t size = size_t{1} << 36; size >= 1 << 20; size /= 2)
        while (cudaMalloc(&block, size) == cudaSuccess) {
        }
    if (fork() == 0)
        execl("/proc/self/exe", "mistakes", "allocate", nullptr);
    wait(nullptr);
}

static void allocate()
{
    void *memory = nullptr;
    CUCHECK(cudaMalloc(&memory, 8));
}

static void *freed_late;

static void after_main()
{
    CUCHECK(cudaMalloc(&freed_late, 8));
}

__attribute__((destructor)) static void free_late()
{
    if (!freed_late)
        return;
    CUCHECK_CLEANUP(cudaFree(freed_late));
    fputs("cleanup was silent\n", stderr);
    CUCHECK_TRY(cudaFree(freed_late));
}

// Checks nothing, like the programs that `cucheck run --trace` is for.
static void silent()
{
    static char host[4096];
    void *memory = nullptr;
    cudaMalloc(&memory, 8);
    cublasSetVector(1024, 4, host, 1, memory, 1);
    for (int i = 0; i < 25; i++)
        store<<<1, 2048>>>(nullptr);
    exit(1);
}

static void drop_in()
{
    const char *arguments[] = {"program", "-device=0"};
    findCudaDevice(1, arguments);
    findCudaDevice(2, arguments);
    printf("capable: %d %d\n", checkCudaCapabilities(5, 0), checkCudaCapabilities(99, 0));
    fflush(stdout);
    store<<<1, 2048>>>(nullptr);
    getLastCudaError("too wide");
}

int main(int argc, char **argv)
{
#define NAMED(function) std::make_pair(#function, function)
    for (const auto &mistake :
         {NAMED(poisoned), NAMED(library_faults), NAMED(synchronous), NAMED(launch), NAMED(library),
          NAMED(forked), NAMED(crowded), NAMED(allocate), NAMED(after_main), NAMED(silent),
          NAMED(drop_in)}) {
        if (argc == 2 && strcmp(argv[1], mistake.first) == 0) {
            mistake.second();
            return 0;
        }
    }
    return 2;
}
