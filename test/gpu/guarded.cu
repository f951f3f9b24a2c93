// guarded CASE: bugs that give no status unguarded; and correct programs, which print their
// results.
#include "gpu/cases.h"
#include "gpu/plain_cuda.h"

#include <cublas_v2.h>
#include <cuda.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

static const long kib = 256; // in floats
static const long mib = 1024 * kib;

static __global__ void read_at(float *sum, const float *values, long index)
{
    *sum += values[index]; // line: read
}

static __global__ void write_at(float *values, long index)
{
    values[index] = 1; // line: wrote
}

static __global__ void read_wide(float *sum, const float *values)
{
    const float4 four = *reinterpret_cast<const float4 *>(values);
    *sum = four.x + four.y + four.z + four.w;
}

static __global__ void write_byte(char *bytes, long index)
{
    bytes[index] = 1;
}

static __global__ void fill(float *values, long count, float value)
{
    for (long i = threadIdx.x; i < count; i += blockDim.x)
        values[i] = value;
}

static __global__ void write_late(float *values, long long cycles)
{
    for (const long long start = clock64(); clock64() - start < cycles;) {
    }
    *values = 7;
}

static __global__ void await(const volatile int *flag, float *values)
{
    while (!*flag) {
    }
    *values = 7;
}

static __global__ void fetch(float *sum, cudaTextureObject_t texture)
{
    *sum = tex1Dfetch<float>(texture, 2);
}

static float *allocate(long count)
{
    float *values = nullptr;
    OK(cudaMalloc(&values, count * sizeof *values)); // line: allocated
    return values;
}

static float *release(float *values)
{
    OK(cudaFree(values)); // line: freed
    return values;
}

static float *ordered(long count, cudaStream_t stream = nullptr)
{
    float *values = nullptr;
    OK(cudaMallocAsync(&values, count * sizeof *values, stream));
    return values;
}

static float *release_ordered(float *values, cudaStream_t stream = nullptr)
{
    OK(cudaFreeAsync(values, stream)); // line: freed_in_order
    return values;
}

static float *rows()
{
    float *values = nullptr;
    size_t pitch = 0;
    OK(cudaMallocPitch(&values, &pitch, 100 * sizeof *values, 8));
    printf("pitch %zu\n", pitch);
    return values;
}

static void read(const float *values, long index)
{
    read_at<<<1, 1>>>(allocate(1), values, index);
    OK(cudaDeviceSynchronize());
}

static float *write(float *values, long index)
{
    write_at<<<1, 1>>>(values, index); // line: launched
    OK(cudaDeviceSynchronize());
    return values;
}

static float *filled(float *values, long count, float value)
{
    fill<<<1, 256>>>(values, count, value);
    return values;
}

static void print(const float *values)
{
    float value = 0;
    OK(cudaMemcpy(&value, values, sizeof value, cudaMemcpyDefault));
    printf("value %g\n", value);
}

static void multiply(const float *a, float *c, int n)
{
    const float one = 1;
    const float zero = 0;
    cublasHandle_t blas;
    OK(cublasCreate(&blas));
    const float *const b = filled(allocate(1L * n * n), 1L * n * n, 2);
    // clang-format off
    OK(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a, n, b, n, &zero, c, n)); // line: gemm
    // clang-format on
    print(c);
}

static void ask_about_pointers()
{
    float *const values = allocate(1000);
    const auto inside = reinterpret_cast<CUdeviceptr>(values + 9);
    cudaPointerAttributes runtime;
    CUdeviceptr start = 0;
    size_t size = 0;
    CUcontext own;
    CUcontext context = nullptr;
    int shareable = 0;
    CUmemGenericAllocationHandle handle;
    OK(cudaPointerGetAttributes(&runtime, values + 9));
    OK(cuMemGetAddressRange(&start, &size, inside));
    printf("%d %d %llu %zu %llu\n", runtime.type, runtime.device, inside - start, size,
           start % 512);
    CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                   CU_POINTER_ATTRIBUTE_RANGE_SIZE,
                                   CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE};
    void *answers[] = {&start, &size, &shareable};
    OK(cuPointerGetAttributes(3, asked, answers, inside));
    OK(cuPointerGetAttribute(&context, CU_POINTER_ATTRIBUTE_CONTEXT, inside));
    OK(cuPointerSetAttribute(&shareable, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, inside));
    OK(cuCtxGetCurrent(&own));
    printf("%llu %zu %d %d %d\n", inside - start, size, shareable, context == own,
           cuMemRetainAllocationHandle(&handle, values));
}

static void make_wrong_calls()
{
    std::vector<float> host(2000);
    float *const values = allocate(1000);
    void *other = values;
    size_t pitch = 0;
    printf("%d", cudaMemcpy(values, host.data(), 4004, cudaMemcpyHostToDevice));
    printf(" %d", cudaMemcpy(host.data(), values + 999, 8, cudaMemcpyDefault));
    printf(" %d", cudaMemset(values, 0, 4001));
    printf(" %d", cudaFree(values + 128));
    printf(" %d", cudaFree(release(values)));
    printf(" %d", cudaMalloc(&other, 0));
    printf(" %d", other == nullptr);
    printf(" %d", cudaMalloc(&other, 1L << 40));
    printf(" %d\n", cudaMallocPitch(&other, &pitch, 1L << 40, 1L << 40));
}

static void read_as_texture()
{
    cudaResourceDesc resource = {};
    const cudaTextureDesc how = {};
    cudaTextureObject_t texture;
    resource.resType = cudaResourceTypeLinear;
    resource.res.linear = {filled(allocate(64), 64, 3), cudaCreateChannelDesc<float>(), 256};
    OK(cudaCreateTextureObject(&texture, &resource, &how, nullptr));
    float *const sum = allocate(1);
    fetch<<<1, 1>>>(sum, texture);
    print(sum);
}

static void share(long index)
{
    cudaIpcMemHandle_t handle;
    int ends[2];
    int status = 0;
    OK(pipe(ends));
    if (fork() == 0) {
        void *values = nullptr;
        OK(::read(ends[0], &handle, sizeof handle) != sizeof handle);
        OK(cudaIpcOpenMemHandle(&values, handle, cudaIpcMemLazyEnablePeerAccess));
        void *again = nullptr;
        OK(cudaIpcOpenMemHandle(&again, handle, cudaIpcMemLazyEnablePeerAccess));
        printf("same pointer: %d\n", again == values);
        OK(cudaIpcCloseMemHandle(again));
        print(write(static_cast<float *>(values), index) + 1023);
        OK(cudaIpcCloseMemHandle(values));
        printf("closed once too often: %d\n", cudaIpcCloseMemHandle(values));
        exit(0);
    }
    float *const values = filled(allocate(1024), 1024, 5);
    void *again = nullptr;
    OK(cudaDeviceSynchronize());
    OK(cudaIpcGetMemHandle(&handle, values));
    OK(::write(ends[1], &handle, sizeof handle) != sizeof handle);
    wait(&status);
    print(values);
    printf("%d %d\n", status, cudaIpcOpenMemHandle(&again, handle, cudaIpcMemLazyEnablePeerAccess));
    release(values);
}

template <class During>
static void capture(cudaStreamCaptureMode mode, During during)
{
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    cudaStream_t stream = new_stream();
    float *const result = filled(allocate(1), 1, 0);
    OK(cudaDeviceSynchronize());
    during(nullptr);
    OK(cudaStreamBeginCapture(stream, mode));
    float *const scratch = ordered(100, stream);
    fill<<<1, 256, 0, stream>>>(scratch, 100, 4);
    during(stream);
    OK(cudaMemcpyAsync(result, scratch, sizeof *result, cudaMemcpyDefault, stream));
    release_ordered(scratch, stream);
    OK(cudaStreamEndCapture(stream, &graph));
    OK(cudaGraphInstantiate(&runnable, graph));
    for (int i = 0; i < 2; i++)
        OK(cudaGraphLaunch(runnable, stream));
    OK(cudaStreamSynchronize(stream));
    print(result);
}

// A free must wait for the kernel that uses the buffer, even during a capture.
static void free_in_relaxed_capture(cudaStream_t capturing)
{
    static float *busy;
    if (capturing) {
        release(busy);
        release(allocate(10));
        return;
    }
    busy = allocate(10);
    write_late<<<1, 1, 0, new_stream()>>>(busy, 200000000);
}

static void refuse_in_capture()
{
    cudaStream_t stream = new_stream();
    cudaGraph_t graph;
    float *const values = allocate(10);
    void *other = nullptr;
    for (int i = 0; i < 2; i++) {
        OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        printf("%d ", i ? cudaFree(values) : cudaMalloc(&other, 4));
        printf("%d\n", cudaStreamEndCapture(stream, &graph));
    }
    release(write(values, 0));
}

// The stream cannot reach the free until the host has gone on.
static void free_behind_the_host()
{
    int *flag = nullptr;
    cudaStream_t stream = new_stream();
    float *const result = allocate(1);
    OK(cudaMallocHost(&flag, sizeof *flag));
    *flag = 0;
    float *const values = ordered(10, stream);
    await<<<1, 1, 0, stream>>>(flag, values);
    OK(cudaMemcpyAsync(result, values, sizeof *result, cudaMemcpyDefault, stream));
    release_ordered(values, stream);
    for (int i = 0; i < 20; i++)
        release_ordered(ordered(20 + i, stream), stream);
    allocate(30);
    *static_cast<volatile int *>(flag) = 1;
    OK(cudaStreamSynchronize(stream));
    print(result);
}

static void use_own_pools()
{
    cudaMemPoolProps kind = {};
    kind.allocType = cudaMemAllocationTypePinned;
    kind.location.type = cudaMemLocationTypeDevice;
    for (const auto handles : {cudaMemHandleTypeNone, cudaMemHandleTypePosixFileDescriptor}) {
        cudaMemPool_t pool;
        cudaMemPool_t found;
        float *values = nullptr;
        kind.handleTypes = handles;
        OK(cudaMemPoolCreate(&pool, &kind));
        OK(cudaMallocFromPoolAsync(&values, 4000, pool, nullptr));
        OK(cuPointerGetAttribute(&found, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE,
                                 reinterpret_cast<CUdeviceptr>(values)));
        printf("%d\n", found == pool);
        print(write(values, 0));
        release_ordered(values);
        OK(cudaMemPoolDestroy(pool));
    }
}

static void print_statistics(cudaMemPool_t pool)
{
    uint64_t used = 0;
    uint64_t most = 0;
    uint64_t reserved = 0;
    OK(cudaDeviceSynchronize());
    OK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used));
    OK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &most));
    OK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, &reserved));
    printf("%lu %lu %d\n", used, most, reserved >= used);
}

static void ask_about_a_pool()
{
    cudaMemPool_t pool;
    uint64_t zero = 0;
    OK(cudaDeviceGetDefaultMemPool(&pool, 0));
    float *const small = ordered(1001);
    float *const large = ordered(3 * mib);
    print_statistics(pool);
    release_ordered(large);
    print_statistics(pool);
    OK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &zero));
    print_statistics(pool);
    release_ordered(small);
    print_statistics(pool);
}

// A reset frees all but stream-ordered memory.
static void reset_many_times()
{
    size_t free_bytes = 0;
    size_t total = 0;
    float *const lasting = write(ordered(10), 0);
    OK(cudaMemGetInfo(&free_bytes, &total));
    for (int i = 0; i < 3; i++) {
        print(write(allocate(static_cast<long>(total / 64) + 1), 0));
        write(allocate(10), 0);
        OK(cudaDeviceReset());
    }
    const size_t before = free_bytes;
    OK(cudaMemGetInfo(&free_bytes, &total));
    printf("%d\n", free_bytes + total / 32 > before);
    release(lasting);
}

static void copy_between_contexts()
{
    const float *const from = write(allocate(10), 0);
    CUcontext context = new_context();
    float *const to = allocate(10);
    OK(cudaMemcpy(to, from, 40, cudaMemcpyDeviceToDevice));
    print(to);
    OK(cuCtxDestroy(context));
    print(from);
}

static void copy_from_freed_in_graph()
{
    cudaGraph_t graph;
    cudaGraphNode_t node;
    cudaGraphExec_t runnable;
    float *const to = allocate(1000);
    float *const from = allocate(1000);
    OK(cudaGraphCreate(&graph, 0));
    OK(cudaGraphAddMemcpyNode1D(&node, graph, nullptr, 0, to, from, 4000, cudaMemcpyDefault));
    OK(cudaGraphInstantiate(&runnable, graph));
    release(from);
    OK(cudaGraphLaunch(runnable, nullptr));
    OK(cudaDeviceSynchronize());
}

static void churn_on_threads()
{
    std::vector<std::thread> threads;
    threads.reserve(8);
    for (int i = 0; i < 8; i++) {
        threads.emplace_back([i] {
            cudaStream_t stream = new_stream();
            for (long round = 0; round < 25; round++) {
                const long count = 1 + (round * 7919 + i) % 13 * 101;
                float *const values = i % 2 ? allocate(count) : ordered(count, stream);
                fill<<<1, 256, 0, stream>>>(values, count, 1);
                i % 2 ? release(values) : release_ordered(values, stream);
            }
            OK(cudaStreamSynchronize(stream));
        });
    }
    for (std::thread &thread : threads)
        thread.join();
    print(write(allocate(1), 0));
}

// After these, the guard reuses most stream-ordered buffers.
static void pass_sampling()
{
    for (int i = 0; i < 3000; i++) {
        void *memory = nullptr;
        OK(cudaMallocAsync(&memory, 4000, nullptr));
        OK(cudaFreeAsync(memory, nullptr));
    }
}

static __global__ void add_ends(float *sum, const float *values, long count)
{
    *sum += values[0] + values[count - 1];
}

// Each buffer is filled on one stream, and read and freed on the other. The host runs far ahead.
static void hand_over_between_streams()
{
    cudaStream_t streams[] = {new_stream(), new_stream()};
    cudaEvent_t filled_event;
    float *const sums = filled(allocate(2), 2, 0);
    OK(cudaEventCreate(&filled_event));
    OK(cudaDeviceSynchronize());
    for (long i = 0; i < 6000; i++) {
        const long count = i % 3 ? 1000 : 1 + i;
        const int reader = i % 5 == 0;
        float *const values = ordered(count, streams[!reader]);
        fill<<<1, 256, 0, streams[!reader]>>>(values, count, static_cast<float>(i % 100));
        OK(cudaEventRecord(filled_event, streams[!reader]));
        OK(cudaStreamWaitEvent(streams[reader], filled_event));
        add_ends<<<1, 1, 0, streams[reader]>>>(sums + reader, values, count);
        release_ordered(values, streams[reader]);
    }
    OK(cudaDeviceSynchronize());
    print(sums);
    print(sums + 1);
}

static void write_each_edge()
{
    for (const long size : {1L, 15L, 16L, 17L, 511L, 512L, 2097151L, 2097152L, 2097153L}) {
        char *bytes = nullptr;
        OK(cudaMalloc(&bytes, size));
        write_byte<<<1, 1>>>(bytes, 0);
        write_byte<<<1, 1>>>(bytes, size - 1);
        OK(cudaFree(bytes));
    }
    puts("done");
}

static void write_byte_at(long size, long index)
{
    char *bytes = nullptr;
    OK(cudaMalloc(&bytes, size));
    write_byte<<<1, 1>>>(bytes, index);
    OK(cudaFree(bytes));
}

static float *pinned(long count, unsigned flags = cudaHostAllocDefault)
{
    float *values = nullptr;
    OK(cudaHostAlloc(&values, count * sizeof *values, flags));
    return values;
}

static float *release_pinned(float *values)
{
    OK(cudaFreeHost(values));
    return values;
}

static float *managed(long count)
{
    float *values = nullptr;
    OK(cudaMallocManaged(&values, count * sizeof *values));
    return values;
}

// The driver would put the others right beside it.
static float *managed_between_others(long count)
{
    managed(count);
    float *const values = managed(count);
    managed(count);
    return values;
}

// After these, a managed buffer gets no pages of its own.
static float *managed_after_many(long count)
{
    for (int i = 0; i < 40; i++)
        managed(1);
    return managed(count);
}

// One line for each answer, so that a difference names itself.
#define SHOW(...) printf("%s: %s: %lld\n", label, #__VA_ARGS__, static_cast<long long>(__VA_ARGS__))

static CUdeviceptr address_of(const void *pointer)
{
    return reinterpret_cast<CUdeviceptr>(pointer);
}

static void show_attributes(const char *label, char *start, size_t offset)
{
    const CUdeviceptr at = address_of(start + offset);
    cudaPointerAttributes runtime = {};
    CUdeviceptr base = 0;
    size_t size = 0;
    CUcontext own = nullptr;
    SHOW(cudaPointerGetAttributes(&runtime, start + offset));
    SHOW(runtime.type);
    SHOW(runtime.device);
    SHOW(address_of(runtime.hostPointer) == at && address_of(runtime.devicePointer) == at);
    SHOW(cuMemGetAddressRange(&base, &size, at));
    SHOW(base == address_of(start) ? size : 0);
    OK(cuCtxGetCurrent(&own));
    // The others are the ids and the bounds of the driver's own blocks.
    for (const int attribute : {1, 2, 3, 4, 6, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17}) {
        uint64_t value = 0;
        const int status =
            cuPointerGetAttribute(&value, static_cast<CUpointer_attribute>(attribute), at);
        const bool is_address = value - address_of(start) <= offset;
        const uint64_t shown = value == address_of(own) ? 1
                               : is_address             ? value - address_of(start)
                               : value >> 40U           ? 2
                                                        : value;
        printf("%s: attribute %d at %zu: %d, %lu\n", label, attribute, offset, status, shown);
    }
}

static void show_shared_answers(const char *label, char *start, size_t size)
{
    float *const other = allocate(static_cast<long>(size / 4 + 2));
    cudaIpcMemHandle_t handle;
    SHOW(address_of(start) % (size >= 1 << 20 ? 4096 : 512));
    show_attributes(label, start, 0);
    show_attributes(label, start, size - 1);
    memset(start, 1, size);
    SHOW(cudaMemcpy(other, start, size, cudaMemcpyDefault));
    SHOW(cudaMemcpy(other, start, size + 1, cudaMemcpyDefault));
    SHOW(cudaMemcpyAsync(start, other, size, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpyAsync(start, other, size + 1, cudaMemcpyDeviceToHost));
    SHOW(cudaMemset(start, 2, size));
    SHOW(cudaMemset(start, 2, size + 1));
    SHOW(cudaDeviceSynchronize());
    SHOW(start[0] + start[size - 1]);
    SHOW(cudaIpcGetMemHandle(&handle, start));
    SHOW(cudaHostRegister(start, size, cudaHostRegisterDefault));
    SHOW(cudaHostRegister(start + 8, 8, cudaHostRegisterDefault));
    SHOW(cudaHostUnregister(start));
    SHOW(cudaHostUnregister(start + 8));
    SHOW(cudaFreeHost(start + 8));
    SHOW(cudaFree(start + 8));
    release(other);
}

static void ask_about_pinned(size_t size, unsigned flags)
{
    char label[64];
    char *start = nullptr;
    void *on_gpu = nullptr;
    unsigned found = 0;
    snprintf(label, sizeof label, "%zu bytes, flags %u", size, flags);
    OK(cudaHostAlloc(&start, size, flags));
    SHOW(cudaHostGetFlags(&found, start));
    SHOW(found);
    SHOW(cudaHostGetFlags(&found, start + size - 1));
    SHOW(cudaHostGetDevicePointer(&on_gpu, start + 8, 0));
    SHOW(on_gpu == start + 8);
    show_shared_answers(label, start, size);
    SHOW(cudaFree(start));
    SHOW(cudaFreeHost(start));
    SHOW(cudaFreeHost(start));
}

static void show_hints(const char *label, char *start, size_t size, size_t asked)
{
#if CUDA_VERSION >= 13000
    const cudaMemLocation gpu = {cudaMemLocationTypeDevice, 0};
    SHOW(cudaMemPrefetchAsync(start, asked, gpu, 0));
#else
    const int gpu = 0;
    SHOW(cudaMemPrefetchAsync(start, asked, gpu));
#endif
    int value = -7;
    cudaStream_t stream = new_stream();
    SHOW(cudaMemAdvise(start, asked, cudaMemAdviseSetReadMostly, gpu));
    SHOW(cudaMemRangeGetAttribute(&value, 4, cudaMemRangeAttributeReadMostly, start, asked));
    SHOW(value);
    SHOW(cudaMemRangeGetAttribute(&value, 4, cudaMemRangeAttributeLastPrefetchLocation, start,
                                  size));
    SHOW(value);
    SHOW(cudaMemAdvise(start, asked, cudaMemAdviseUnsetReadMostly, gpu));
    SHOW(cudaStreamAttachMemAsync(stream, start, asked, cudaMemAttachSingle));
    SHOW(cudaStreamAttachMemAsync(stream, start + 8, 0, cudaMemAttachSingle));
    SHOW(cudaStreamAttachMemAsync(stream, start, 0, cudaMemAttachGlobal));
    SHOW(cudaDeviceSynchronize());
}

static void ask_about_managed(size_t size, unsigned flags)
{
    char label[64];
    char *start = nullptr;
    OK(cudaMallocManaged(&start, size, flags));
    for (const size_t asked : {size, size + 1}) {
        snprintf(label, sizeof label, "%zu of %zu bytes, flags %u", asked, size, flags);
        show_hints(label, start, size, asked);
    }
    show_shared_answers(label, start, size);
    SHOW(cudaFreeHost(start));
    SHOW(cudaFreeAsync(start, nullptr));
    SHOW(cudaFree(start));
    SHOW(cudaFree(start));
}

using allocator = float *(*)(long count);
using deallocator = cudaError_t (*)(void *memory);

static void show_waits(const char *label, allocator make, deallocator end)
{
    cudaStream_t stream = new_stream();
    cudaGraph_t graph;
    float *const first = make(1000);
    float *const second = make(1000);
    write_late<<<1, 1, 0, stream>>>(first, 400000000);
    float *const made_meanwhile = make(1000);
    SHOW(cudaStreamQuery(stream));
    SHOW(end(first));
    SHOW(cudaStreamQuery(stream));
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    SHOW(end(second));
    SHOW(cudaStreamEndCapture(stream, &graph));
    SHOW(end(second));
    SHOW(end(write(made_meanwhile, 999)));
}

static void show_lives(const char *label, allocator make, deallocator end)
{
    float *const values = write(make(1000), 0);
    CUcontext context = new_context();
    SHOW(write(values, 999)[999]);
    write(make(1000), 0);
    SHOW(cuCtxDestroy(context));
    SHOW(end(write(make(256 * mib + 1), 256 * mib)));
    SHOW(end(write(make(1024 * mib + 1), 1024 * mib)));
    SHOW(cudaDeviceReset());
    SHOW(end(values));
    SHOW(write(make(1000), 0)[0]);
}

static void show_fork(const char *label)
{
    int status = 0;
    float *const values = write(pinned(1000), 0);
    fflush(stdout);
    if (fork() == 0)
        _exit(static_cast<int>(values[1] = values[0] + 1));
    wait(&status);
    SHOW(status);
    SHOW(values[1]);
    values[2] = 5;
    SHOW(write(values, 2)[2]);
}

static const size_t host_sizes[] = {1000, 4096, (3 << 20) + 8};

static void use_pinned_rightly()
{
    const char *const label = "pinned";
    const allocator make = [](long count) { return pinned(count); };
    void *memory = nullptr;
    for (const unsigned flags : {0U, 1U, 2U, 3U, 4U})
        ask_about_pinned(host_sizes[flags % 3], flags);
    SHOW(cudaMallocHost(&memory, 0));
    SHOW(cudaHostAlloc(&memory, 8, 64));
    show_waits(label, make, cudaFreeHost);
    show_fork(label);
    show_lives(label, make, cudaFreeHost);
}

static void use_managed_rightly()
{
    const char *const label = "managed";
    void *memory = nullptr;
    for (const size_t size : host_sizes)
        ask_about_managed(size, cudaMemAttachGlobal);
    show_waits(label, managed, cudaFree);
    for (int i = 0; i < 2000; i++)
        managed(4)[3] = 1;
    for (const size_t size : host_sizes)
        ask_about_managed(size, cudaMemAttachHost);
    SHOW(cudaMallocManaged(&memory, 0));
    SHOW(cudaMallocManaged(&memory, 8, 64));
    show_lives(label, managed, cudaFree);
}

static void touch_both_ends()
{
    for (const long count : {1L, 1000L, 1024L, 2 * mib}) {
        float *const all[] = {allocate(count), ordered(count), pinned(count), managed(count)};
        for (float *const values : all)
            print(write(write(values, count - 1), 0));
        release(all[0]);
        release_ordered(all[1]);
        release_pinned(all[2]);
        release(all[3]);
    }
}

// clang-format off
#define CASES(X) \
    X(read_1_past, read(allocate(1024), 1024)) \
    X(read_1_kib_past, read(allocate(1000), 1000 + kib)) \
    X(read_1_mib_past, read(allocate(1000), 1000 + mib)) \
    X(write_1_past, write(allocate(1024), 1024)) \
    X(write_1_kib_past, write(allocate(1000), 1000 + kib)) \
    X(write_1_mib_past, write(allocate(1000), 1000 + mib)) \
    X(read_slack, read(allocate(1000), 1000)) \
    X(write_slack, release(write(allocate(1000), 1000))) \
    X(write_slack_and_exit, write(allocate(1000), 1000)) \
    X(write_slack_and_reset, write(allocate(1000), 1000); OK(cudaDeviceReset())) \
    X(write_ordered_slack, release_ordered(write(ordered(1000), 1000))) \
    X(write_reused_slack, release(allocate(1000)); release(write(allocate(1000), 1023))) \
    X(write_before, release(write(allocate(1000), -1))) \
    X(write_1_mib_before, release(write(allocate(1000), -mib))) \
    X(write_before_large, write(allocate(16 * mib), -1)) \
    X(write_byte_before, write_byte_at(1001, -1)) \
    X(write_after_a_reset, write(allocate(10), 0); OK(cudaDeviceReset()); write(allocate(1024), 1024)) \
    X(write_past_rows, write(rows(), 128L * 8)) \
    X(write_past_ordered, write(ordered(1024), 1024)) \
    X(read_freed_small, float *const values = release(allocate(10)); allocate(10); read(values, 1)) \
    X(write_freed_large, write(release(allocate(16 * mib)), mib)) \
    X(write_freed_ordered, write(release_ordered(filled(ordered(1000), 1000, 1)), 1)) \
    X(write_freed_after_many, pass_sampling(); write(release_ordered(filled(ordered(1000), 1000, 1)), 1)) \
    X(write_slack_after_many, pass_sampling(); release_ordered(write(ordered(1000), 1000))) \
    X(freed_on_another_stream, float *const values = ordered(10); write_late<<<1, 1, 0, new_stream()>>>(values, 1000000000); release_ordered(values, new_stream()); OK(cudaDeviceSynchronize())) \
    X(like_a_use_after_free, float *const values = allocate(1024); write_at<<<1, 1>>>(values, 1024); release(values)) \
    X(graph_copies_freed, copy_from_freed_in_graph()) \
    X(cublas_reads_past, multiply(allocate(256L * 254), allocate(256L * 256), 256)) \
    X(cublas_writes_past, multiply(allocate(256L * 256), allocate(256L * 254), 256)) \
    X(cublas_reads_freed, multiply(release(allocate(256L * 256)), allocate(256L * 256), 256)) \
    X(write_past_shared, share(1024)) \
    X(wide_read, read_wide<<<1, 1>>>(allocate(1), allocate(1001)); OK(cudaDeviceSynchronize())) \
    X(like_a_moved_buffer, read_wide<<<1, 1>>>(allocate(1), allocate(1000) + 1); OK(cudaDeviceSynchronize())) \
    X(read_before, read(allocate(1000), -1)) \
    X(read_before_ordered, read(ordered(1000), -1)) \
    X(write_far_into_slack, release(write(allocate(1001), 1001 + mib))) \
    X(write_odd_slack, release(write(allocate(1001), 1001))) \
    X(pinned_read_past, read(pinned(1024), 1024)) \
    X(pinned_read_slack, read(pinned(1000), 1000)) \
    X(pinned_read_before, read(pinned(1000), -1)) \
    X(pinned_write_slack, release_pinned(write(pinned(1000), 1000))) \
    X(pinned_write_before, write(pinned(100), -1)) \
    X(pinned_read_freed, float *const values = release_pinned(pinned(1000)); pinned(1000); read(values, 1)) \
    X(managed_read_past, read(managed_between_others(1024), 1024)) \
    X(managed_read_slack, read(managed_between_others(1000), 1000)) \
    X(managed_read_before, read(managed_between_others(1000), -1)) \
    X(managed_write_slack, release(write(managed(1000), 1000))) \
    X(managed_write_before, write(managed(1000), -1)) \
    X(managed_write_past_one_of_many, release(write(managed_after_many(1024), 1024))) \
    X(managed_read_freed, float *const values = release(managed_between_others(1000)); managed(1000); read(values, 1)) \
    X(right_ends, touch_both_ends()) \
    X(right_pinned, use_pinned_rightly()) \
    X(right_managed, use_managed_rightly()) \
    X(healthy_edges, write_each_edge()) \
    X(healthy_queries, ask_about_pointers(); print(write(rows(), 0))) \
    X(healthy_wrong_calls, make_wrong_calls()) \
    X(healthy_texture, read_as_texture()) \
    X(healthy_ipc, share(0)) \
    X(healthy_graph, capture(cudaStreamCaptureModeGlobal, [](cudaStream_t) {})) \
    X(healthy_free_in_relaxed_capture, capture(cudaStreamCaptureModeRelaxed, free_in_relaxed_capture)) \
    X(healthy_refusals_in_capture, refuse_in_capture()) \
    X(healthy_free_while_running, float *const values = allocate(1); write_late<<<1, 1, 0, new_stream()>>>(values, 50000000); release(values); print(write(allocate(1), 0))) \
    X(healthy_free_behind_the_host, free_behind_the_host()) \
    X(healthy_pools, use_own_pools()) \
    X(healthy_pool_statistics, ask_about_a_pool()) \
    X(healthy_resets, reset_many_times()) \
    X(healthy_two_contexts, copy_between_contexts()) \
    X(healthy_threads, churn_on_threads()) \
    X(healthy_handovers, hand_over_between_streams()) \
    X(healthy_cublas, multiply(filled(allocate(99L * 99), 99L * 99, 3), allocate(99L * 99), 99)) \
    X(healthy_many_buffers, for (int i = 0; i < 7000; i++) allocate(1); print(write(allocate(1), 0)))
// clang-format on
CASES(DEFINE_CASE)

int main(int argc, char **argv)
{
    static const named_case cases[] = {CASES(LIST_CASE)};
    return run_case(cases, argc, argv);
}
