// Failures that look like others. false_causes.sh runs each by name.
#include <cublas_v2.h>
#include <cucheck.h>
#include <cuda.h>

#include <cstring>
#include <utility>

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static int *cell;
static void *memory;
static char host[4096];
static __device__ int symbol;
static const size_t huge = size_t{1} << 50;

static __global__ void copy_cell(int *values, long from)
{
    values[0] = values[from];
}

static void capped_pool()
{
    cudaMemPoolProps properties = {};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.maxSize = 32 << 20;
    cudaMemPool_t pool;
    CUCHECK(cudaMemPoolCreate(&pool, &properties));
    CUCHECK(cudaMallocFromPoolAsync(&memory, 128 << 20, pool, nullptr));
}

static void reservation()
{
    CUdeviceptr address;
    CUCHECK(cuMemAddressReserve(&address, huge, 0, 0, 0));
}

static void address_limit()
{
    char pages[32] = "";
    FILE *const file = fopen("/proc/self/statm", "r");
    const rlimit limit = {
        strtoul(fgets(pages, sizeof pages, file), nullptr, 10) * 4096 + (1UL << 30), RLIM_INFINITY};
    fclose(file);
    setrlimit(RLIMIT_AS, &limit);
    CUCHECK(cudaMalloc(&memory, 2UL << 30));
}

static void pinned_checked_late()
{
    const cudaError_t status = cudaMallocHost(&memory, huge);
    usleep(150000);
    CUCHECK(status);
}

static void saved_status()
{
    const cudaError_t status = cudaMalloc(&memory, huge);
    cudaMallocHost(&memory, huge);
    CUCHECK(status);
}

static void handled_launch()
{
    copy_cell<<<1, 2048>>>(cell, 0);
    cudaGetLastError();
    cudaMemcpyToSymbol(symbol, host, sizeof host);
    copy_cell<<<1, 1>>>(cell, 0);
    CUCHECK(cudaGetLastError());
}

static void handled_attribute()
{
    cudaFuncSetAttribute(copy_cell, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 20);
    CUCHECK(cudaFuncSetAttribute(copy_cell, cudaFuncAttributeMax, 1));
}

static cudaError_t step()
{
    copy_cell<<<1, 1>>>(cell, 1L << 36);
    return cudaDeviceSynchronize();
}

static void wrapper()
{
    CUCHECK(step());
}

static void bare_wait()
{
    copy_cell<<<1, 1>>>(cell, 1L << 36);
    CUCHECK(cudaDeviceSynchronize());
}

static void graph()
{
    cudaStream_t stream;
    cudaGraph_t captured;
    cudaGraphExec_t runnable;
    CUCHECK(cudaStreamCreate(&stream));
    CUCHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    copy_cell<<<1, 1, 0, stream>>>(cell, 1L << 36);
    CUCHECK(cudaStreamEndCapture(stream, &captured));
    CUCHECK(cudaGraphInstantiate(&runnable, captured));
    CUCHECK(cudaGraphLaunch(runnable, stream));
}

// The source is unmapped while the copy waits behind a host function.
static void faulting_copy()
{
    const size_t size = 2 << 20;
    CUdeviceptr source;
    CUmemGenericAllocationHandle backing;
    CUmemAllocationProp properties = {};
    properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    const CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    cudaStream_t stream;
    CUCHECK(cuMemAddressReserve(&source, size, 0, 0, 0));
    CUCHECK(cuMemCreate(&backing, size, &properties, 0));
    CUCHECK(cuMemMap(source, size, 0, backing, 0));
    CUCHECK(cuMemSetAccess(source, size, &access, 1));
    CUCHECK(cudaMallocHost(&memory, size));
    CUCHECK(cudaStreamCreate(&stream));
    CUCHECK(cudaLaunchHostFunc(
        stream, [](void *) { usleep(300000); }, nullptr));
    CUCHECK(cuMemcpyDtoHAsync(memory, source, size, stream));
    CUCHECK(cuMemUnmap(source, size));
    CUCHECK(cudaStreamSynchronize(stream));
}

static __global__ void find_shared_memory(long *address)
{
    __shared__ int tile[32];
    *address = reinterpret_cast<long>(tile);
}

// A plain load, whose index is so far out that it lands among the addresses of shared memory.
static void far_load()
{
    long address = 0;
    find_shared_memory<<<1, 1>>>(reinterpret_cast<long *>(cell));
    CUCHECK(cudaMemcpy(&address, cell, sizeof address, cudaMemcpyDefault));
    copy_cell<<<1, 1>>>(cell, (address - reinterpret_cast<long>(cell)) / 4);
    CUCHECK(cudaDeviceSynchronize());
}

static __device__ __attribute__((noinline)) int descend(const int *values, int depth)
{
    volatile int kept[16];
    for (int i = 0; i < 16; i++)
        kept[i] = values[i] + depth;
    return depth ? descend(values, depth - 1) * kept[depth % 16] + 1 : 0;
}

static __global__ void recurse(int *values, int depth)
{
    values[threadIdx.x] = descend(values, depth);
}

static void stack_overflow()
{
    recurse<<<1, 32>>>(cell, 300);
    CUCHECK(cudaDeviceSynchronize());
}

static void library_kernel()
{
    cublasHandle_t handle;
    float result = 0;
    const auto *const nowhere = reinterpret_cast<float *>(16); // NOLINT(performance-no-int-to-ptr)
    CUCHECK(cublasCreate(&handle));
    CUCHECK(cublasSdot(handle, 4, nowhere, 1, nowhere, 1, &result));
}

static void bad_free()
{
    CUCHECK(cudaFree(host));
}

static void own_ipc_handle()
{
    cudaIpcMemHandle_t handle;
    CUCHECK(cudaIpcGetMemHandle(&handle, cell));
    CUCHECK(cudaIpcOpenMemHandle(&memory, handle, cudaIpcMemLazyEnablePeerAccess));
}

static void elapsed_too_early()
{
    cudaEvent_t events[2];
    float ms = 0;
    for (cudaEvent_t &event : events) {
        CUCHECK(cudaEventCreate(&event));
        CUCHECK(cudaLaunchHostFunc(
            nullptr, [](void *) { usleep(200000); }, nullptr));
        CUCHECK(cudaEventRecord(event));
    }
    CUCHECK(cudaEventQuery(events[1]));
    CUCHECK(cudaEventElapsedTime(&ms, events[0], events[1]));
}

static void two_reasons_at_one_site()
{
    for (unsigned i = 0; i < 6; i++)
        CUCHECK_TRY_LAUNCH(copy_cell<<<i % 2, 1 + 2047 * (i % 2)>>>(cell, 0));
}

// The child is the first to start CUDA, so the fork is not what stops it.
static int child_starts_first()
{
    cublasHandle_t handle;
    if (fork() == 0)
        CUCHECK(cublasCreate(&handle));
    wait(nullptr);
    return 0;
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "child_starts_first") == 0)
        return child_starts_first();
    CUCHECK(cudaMalloc(&cell, 1024));
#define NAMED(function) std::make_pair(#function, function)
    for (const auto &mistake :
         {NAMED(capped_pool), NAMED(reservation), NAMED(address_limit), NAMED(pinned_checked_late),
          NAMED(saved_status), NAMED(handled_launch), NAMED(handled_attribute), NAMED(wrapper),
          NAMED(bare_wait), NAMED(graph), NAMED(faulting_copy), NAMED(far_load),
          NAMED(stack_overflow), NAMED(library_kernel), NAMED(bad_free), NAMED(own_ipc_handle),
          NAMED(elapsed_too_early), NAMED(two_reasons_at_one_site)}) {
        if (argc == 2 && strcmp(argv[1], mistake.first) == 0) {
            mistake.second();
            return 0;
        }
    }
    return 2;
}
