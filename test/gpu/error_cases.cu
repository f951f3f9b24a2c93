// Programs for --fail, --leaks and `cucheck sweep`. They do not link the library. A comment of the
// form "line: NAME" marks a line for the tests.
#include "gpu/cases.h"
#include "gpu/plain_cuda.h"

#include <cublas_v2.h>

#include <cstdlib>
#include <stdexcept>

static __device__ float factor;
alignas(4096) static float host[1024];

static __global__ void fill(float *values)
{
    values[threadIdx.x] = factor;
}

static cudaError_t launch(float *values, cudaStream_t stream)
{
    fill<<<1, 32, 0, stream>>>(values);
    return cudaGetLastError();
}

struct objects {
    float *plain, *rows, *managed, *pinned, *pooled;
    size_t pitch;
    cudaArray_t array;
    cudaStream_t stream;
    cudaEvent_t event;
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
};

static void make_and_use(objects *all)
{
    const cudaChannelFormatDesc format = {32, 0, 0, 0, cudaChannelFormatKindFloat};
    OK(cudaMalloc(&all->plain, 1 << 20)); // line: plain
    OK(cudaMallocPitch(&all->rows, &all->pitch, 128, 8));
    OK(cudaMallocManaged(&all->managed, 4096));
    OK(cudaMallocHost(&all->pinned, 4096));
    OK(cudaHostRegister(host, sizeof host, cudaHostRegisterDefault));
    OK(cudaMallocArray(&all->array, &format, 32, 32));
    OK(cudaStreamCreate(&all->stream));
    OK(cudaEventCreate(&all->event));
    OK(cudaMallocAsync(&all->pooled, 4096, all->stream));
    OK(cudaMemcpyToSymbol(factor, host, sizeof(float)));
    OK(cudaMemcpy(all->plain, host, 128, cudaMemcpyHostToDevice));
    OK(cudaMemcpyAsync(all->pinned, all->plain, 128, cudaMemcpyDeviceToHost, all->stream));
    OK(cudaMemcpy2D(all->rows, all->pitch, host, 128, 128, 8, cudaMemcpyHostToDevice));
    OK(cudaMemset(all->plain, 0, 128));
    OK(launch(all->plain, all->stream));
    OK(cudaStreamSynchronize(all->stream));
    OK(cudaStreamBeginCapture(all->stream, cudaStreamCaptureModeGlobal));
    OK(launch(all->plain, all->stream));
    OK(cudaStreamEndCapture(all->stream, &all->graph));
    OK(cudaGraphInstantiate(&all->runnable, all->graph, 0));
    OK(cudaGraphLaunch(all->runnable, all->stream));
    OK(cudaDeviceSynchronize());
}

static void free_all(const objects *all)
{
    OK(cudaGraphExecDestroy(all->runnable));
    OK(cudaGraphDestroy(all->graph));
    OK(cudaFreeAsync(all->pooled, all->stream));
    OK(cudaStreamSynchronize(all->stream));
    OK(cudaEventDestroy(all->event));
    OK(cudaStreamDestroy(all->stream));
    OK(cudaFreeArray(all->array));
    OK(cudaHostUnregister(host));
    OK(cudaFreeHost(all->pinned));
    OK(cudaFree(all->managed));
    OK(cudaFree(all->rows));
    OK(cudaFree(all->plain));
}

// The first call also makes the context.
static void print_statuses()
{
    float *values = nullptr;
    printf("statuses");
    for (int i = 0; i < 3; i++)
        printf(" %d", cudaMalloc(&values, 4096));
    printf(" %d", cudaGetLastError());
    printf(" %d", launch(values, nullptr));
    printf(" %d", cudaDeviceSynchronize());
    printf(" %d.\n", cudaMalloc(&values, 4096));
}

static float *allocate()
{
    float *values = nullptr;
    if (cudaMalloc(&values, 4096) != cudaSuccess)
        throw std::runtime_error("no memory");
    return values;
}

static void leak_and_ignore()
{
    try {
        float *const first = allocate();
        float *const second = allocate();
        cudaMemcpy(first, host, 128, cudaMemcpyHostToDevice);
        cudaFree(first);
        cudaFree(second);
    } catch (const std::runtime_error &error) {
        fprintf(stderr, "%s\n", error.what());
    }
}

// Its handle is never destroyed, and so keeps cuBLAS's own buffers and events.
static void multiply()
{
    const int n = 64;
    const float one = 1;
    float *a = nullptr;
    float *c = nullptr;
    cublasHandle_t handle = nullptr;
    OK(cudaMalloc(&a, sizeof(float) * n * n));
    OK(cudaMalloc(&c, sizeof(float) * n * n));
    OK(cublasCreate(&handle)); // line: create
    const cublasOperation_t as_is = CUBLAS_OP_N;
    OK(cublasSgemm(handle, as_is, as_is, n, n, n, &one, a, n, a, n, &one, c, n)); // line: gemm
    OK(cudaFree(a));
    OK(cudaFree(c));
}

static objects made;

struct owner {
    float *values = allocate();
    ~owner()
    {
        cudaFree(values);
    }
};

#define CASES(X)                                          \
    X(each_call, make_and_use(&made); free_all(&made))    \
    X(forgets, make_and_use(&made))                       \
    X(resets, make_and_use(&made); OK(cudaDeviceReset())) \
    X(frees_at_exit, static const owner until_exit)       \
    X(statuses, print_statuses())                         \
    X(bad_paths, leak_and_ignore())                       \
    X(with_cublas, multiply())
CASES(DEFINE_CASE)

int main(int argc, char **argv)
{
    static const named_case cases[] = {CASES(LIST_CASE)};
    return run_case(cases, argc, argv);
}
