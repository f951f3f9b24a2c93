/* guarded CASE: calls that the guard must not change, for the modern fake driver.
 * guarded write KIND OFFSET END: plays a kernel that writes there, in a buffer of 1000 bytes. */
#include "support/fake_pointers.h"
#include "support/is_mapped.h"
#include "support/require.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// NOLINTBEGIN(performance-no-int-to-ptr)

/* Every copy reaches over EXTENT bytes. */
enum { SIZE = 1000, EXTENT = 800 };

CUresult cuMemcpyDtoD_v2_ptds(CUdeviceptr to, CUdeviceptr from, size_t size);

static CUcontext primary;

static void start(void)
{
    OK(cuInit(0));
    fake.has_launched = true; /* or a driver that writes dumps has no current context */
    OK(cuDevicePrimaryCtxRetain(&primary, 0));
}

static CUdeviceptr allocate(size_t size)
{
    CUdeviceptr memory = 0;
    OK(cuMemAlloc(&memory, size));
    return memory;
}

static CUstream begin_capture(void)
{
    CUstream stream = NULL;
    OK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
    return stream;
}

static CUdeviceptr allocate_unguarded(void)
{
    CUgraph graph = NULL;
    CUstream stream = begin_capture();
    const CUdeviceptr memory = allocate(SIZE);
    OK(cuStreamEndCapture(stream, &graph));
    return memory;
}

#define ENDS(to, from, pitch)                                                      \
    .dstMemoryType = CU_MEMORYTYPE_DEVICE, .dstDevice = (to), .dstPitch = (pitch), \
    .srcMemoryType = CU_MEMORYTYPE_DEVICE, .srcDevice = (from), .srcPitch = (pitch)
#define SLICES(to, from) \
    ENDS(to, from, 128), .dstHeight = 5, .srcHeight = 5, .WidthInBytes = 32, .Height = 2, .Depth = 2

static CUresult copy_rows(CUdeviceptr to, CUdeviceptr from)
{
    const CUDA_MEMCPY2D copy = {ENDS(to, from, 256), .dstY = 1, .srcY = 1, .WidthInBytes = 32,
                                .Height = 3};
    return cuMemcpy2D(&copy);
}

static CUresult copy_slices(CUdeviceptr to, CUdeviceptr from)
{
    return cuMemcpy3DAsync(&(CUDA_MEMCPY3D){SLICES(to, from)}, NULL);
}

static void try_every_form(CUdeviceptr to, CUdeviceptr from, CUresult expected)
{
    struct CUgraphNode_st node = {0};
    REQUIRE(cuMemcpyDtoD(to, from, EXTENT) == expected);
    REQUIRE(cuMemcpyPeer(to, primary, from, primary, EXTENT) == expected);
    REQUIRE(copy_rows(to, from) == expected);
    REQUIRE(copy_slices(to, from) == expected);
    REQUIRE(cuMemcpy3DPeer(&(CUDA_MEMCPY3D_PEER){SLICES(to, from)}) == expected);
    REQUIRE(cuGraphMemcpyNodeSetParams(&node, &(CUDA_MEMCPY3D){SLICES(to, from)}) == expected);
#if CUDA_VERSION >= 13000
    CUdeviceptr destinations[] = {to};
    CUdeviceptr sources[] = {from};
    REQUIRE(cuMemcpyBatchAsync(destinations, sources, (size_t[]){EXTENT}, 1, NULL, NULL, 0, NULL) ==
            expected);
    REQUIRE(destinations[0] == to && sources[0] == from);
#endif
}

static void keep_to_bounds(void)
{
    static const long offsets[] = {0, 200, 201, 999, 1000, 1010, -1, -400};
    const CUdeviceptr other = allocate(SIZE);
    const CUdeviceptr memory = allocate(SIZE);
    for (size_t i = 0; i < sizeof offsets / sizeof *offsets; i++) {
        const CUdeviceptr at = memory + (CUdeviceptr)offsets[i];
        const CUresult expected =
            at - memory <= SIZE - EXTENT ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
        const CUresult for_one_byte = at - memory < SIZE ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
        size_t size = SIZE;
        try_every_form(at, other, expected);
        try_every_form(other, at, expected);
        REQUIRE(cuMemsetD2D8(at, 512, 0, EXTENT - 512, 2) == expected);
        REQUIRE(cuMemcpyDtoD(at, other, 1) == for_one_byte);
        REQUIRE(cuPointerGetAttribute(&size, CU_POINTER_ATTRIBUTE_RANGE_SIZE, at) == for_one_byte &&
                size == SIZE);
    }
}

static void update_graph(CUdeviceptr first, CUdeviceptr then)
{
    const CUdeviceptr from = allocate(SIZE);
    CUDA_MEMCPY3D copy = {ENDS(first, from, 0), .WidthInBytes = SIZE, .Height = 1, .Depth = 1};
    struct CUgraph_st graph = {.count = 1};
    CUgraphExec runnable = NULL;
    OK(cuGraphMemcpyNodeSetParams(graph.nodes, &copy));
    OK(cuGraphInstantiate(&runnable, &graph, 0));
    OK(cuGraphMemcpyNodeGetParams(graph.nodes, &copy));
    REQUIRE(copy.dstDevice == first && copy.srcDevice == from);
    copy.dstDevice = then;
    OK(cuGraphExecMemcpyNodeSetParams(runnable, graph.nodes, &copy, primary));
    OK(cuMemFree(from));
    REQUIRE(!fake_allocation_at(graph.nodes[0].copy.srcDevice));
}

#define REQUIRE_COPY(call, name, to, from)                                          \
    REQUIRE((call) == CUDA_SUCCESS && strcmp(fake_last_copy.function, name) == 0 && \
            fake_last_copy.to_context == (to) && fake_last_copy.from_context == (from))

/* Only when guarded. */
static void copy_between_contexts(void)
{
    CUcontext other = NULL;
    const CUdeviceptr near[] = {allocate(SIZE), allocate_unguarded()};
    OK(cuCtxCreate_v2(&other, 0, 0));
    const CUdeviceptr far = allocate(SIZE);
    OK(cuCtxPopCurrent(&other));
    for (size_t i = 0; i < sizeof near / sizeof *near; i++) {
        REQUIRE_COPY(cuMemcpyDtoD(near[i], far, EXTENT), "cuMemcpyPeer", primary, other);
        REQUIRE_COPY(cuMemcpyDtoD_v2_ptds(far, near[i], EXTENT), "cuMemcpyPeer_ptds", other,
                     primary);
        REQUIRE_COPY(copy_rows(far, near[i]), "cuMemcpy3DPeer", other, primary);
        REQUIRE_COPY(copy_slices(near[i], far), "cuMemcpy3DPeerAsync", primary, other);
        try_every_form(near[i] + 201, far, CUDA_ERROR_INVALID_VALUE);
    }
    REQUIRE_COPY(cuMemcpyDtoD(near[0], near[1], EXTENT), "cuMemcpyDtoD_v2", NULL, NULL);
}

static void open_twice(const CUipcMemHandle *handle)
{
    CUdeviceptr first = 0;
    CUdeviceptr second = 0;
    for (int round = 0; round < 2; round++) {
        OK(cuIpcOpenMemHandle(&first, *handle, 1));
        OK(cuIpcOpenMemHandle(&second, *handle, 1));
        REQUIRE(first == second);
        update_graph(first, allocate(SIZE));
        OK(cuIpcCloseMemHandle(second));
        REQUIRE(*(const char *)first == 7);
        OK(cuIpcCloseMemHandle(first));
        REQUIRE(!fake_allocation_at(first) &&
                cuIpcCloseMemHandle(first) == CUDA_ERROR_INVALID_VALUE);
    }
}

/* Only when guarded. */
static void share(void)
{
    CUipcMemHandle handle;
    int ends[2];
    int status = 0;
    REQUIRE(pipe(ends) == 0);
    const bool is_child = fork() == 0;
    start();
    if (is_child) {
        REQUIRE(read(ends[0], &handle, sizeof handle) == sizeof handle);
        open_twice(&handle);
        return;
    }
    const CUdeviceptr memory = allocate(SIZE);
    *(char *)memory = 7;
    OK(cuIpcGetMemHandle(&handle, memory));
    REQUIRE(write(ends[1], &handle, sizeof handle) == sizeof handle);
    REQUIRE(wait(&status) > 0 && status == 0);
}

static void print_pool_statistics(void)
{
    CUmemoryPool pool = NULL;
    CUdeviceptr memory = 0;
    cuuint64_t used = 0;
    cuuint64_t most = 0;
    OK(cuDeviceGetDefaultMemPool(&pool, 0));
    OK(cuMemAllocAsync(&memory, 1024, NULL));
    OK(cuMemAllocAsync(&memory, 4096, NULL));
    OK(cuMemFreeAsync(memory, NULL));
    OK(cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &used));
    OK(cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_HIGH, &most));
    printf("%lu used, at most %lu\n", used, most);
}

#ifdef AS_THRUST
const char *const registered_kernel = "_ZN3cub11EmptyKernelIvEEvv";
#endif

static void print_alignments(void)
{
    printf("%llu %llu\n", allocate(1023) % 512, allocate(1020) % 512);
}

enum kind { DEVICE, ORDERED, PINNED, MANAGED, KIND_COUNT };

static CUdeviceptr allocate_as(enum kind kind, size_t size)
{
    CUdeviceptr memory = 0;
    void *on_host = NULL;
    if (kind == DEVICE)
        return allocate(size);
    OK(kind == PINNED    ? cuMemHostAlloc(&on_host, size, CU_MEMHOSTALLOC_PORTABLE)
       : kind == ORDERED ? cuMemAllocAsync(&memory, size, NULL)
                         : cuMemAllocManaged(&memory, size, CU_MEM_ATTACH_GLOBAL));
    return kind == PINNED ? (uintptr_t)on_host : memory;
}

static CUresult free_as(enum kind kind, CUdeviceptr memory)
{
    return kind == PINNED ? cuMemFreeHost((void *)memory) : cuMemFree(memory);
}

static bool is_mode(const char *name)
{
    const char *const mode = getenv("CUCHECK_GUARD");
    return mode && strcmp(mode, name) == 0;
}

static void check_edges(enum kind kind, CUdeviceptr memory, size_t size)
{
    const size_t usual = kind >= PINNED && size >= 1 << 20 ? (size_t)getpagesize() : 512;
    const size_t alignment = is_mode("exact") ? 1 : usual;
    const CUdeviceptr end = memory + (size + alignment - 1) / alignment * alignment;
    CUdeviceptr base = 0;
    size_t found = 0;
    memset((void *)memory, 0, size);
    REQUIRE(memory % alignment == 0 && !is_mapped(is_mode("before") ? memory - 1 : end));
    OK(cuMemGetAddressRange(&base, &found, memory + size - 1));
    REQUIRE(base == memory && found == size);
}

/* Only when guarded. A later buffer must neither close the gap nor take the freed addresses. */
static void check_layouts(enum kind kind)
{
    static const size_t sizes[] = {1, SIZE, 4096, 5000, (1 << 20) + 8, 2 << 20, (2 << 20) + 4};
    enum { COUNT = sizeof sizes / sizeof *sizes };
    CUdeviceptr live[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        live[i] = allocate_as(kind, sizes[i]);
    for (size_t i = 0; i < COUNT; i++)
        check_edges(kind, live[i], sizes[i]);
    for (size_t i = 0; i < COUNT; i++) {
        REQUIRE(free_as(kind, live[i] + 1) == CUDA_ERROR_INVALID_VALUE);
        OK(free_as(kind, live[i]));
        allocate_as(kind, sizes[i]);
        REQUIRE(!is_mapped(live[i]) && free_as(kind, live[i]) == CUDA_ERROR_INVALID_VALUE);
    }
}

static void use_pinned(void)
{
    unsigned flags = 0;
    int status = 0;
    char *const memory = (char *)allocate_as(PINNED, SIZE);
    OK(cuMemHostGetFlags(&flags, memory + SIZE - 1));
    REQUIRE(cuMemHostUnregister(memory) == CUDA_ERROR_INVALID_VALUE);
    REQUIRE(cuMemFree((uintptr_t)memory) == CUDA_ERROR_INVALID_VALUE);
    memory[0] = 1;
    if (fork() == 0)
        _exit(memory[0]);
    REQUIRE(wait(&status) > 0 && WEXITSTATUS(status) == 1);
    OK(cuMemFreeHost(memory));
}

static CUresult advise(CUdeviceptr memory, size_t size)
{
#if CUDA_VERSION >= 13000
    return cuMemAdvise(memory, size, CU_MEM_ADVISE_SET_READ_MOSTLY, (CUmemLocation){0});
#else
    return cuMemAdvise(memory, size, CU_MEM_ADVISE_SET_READ_MOSTLY, 0);
#endif
}

/* There are more than get pages of their own. */
static void use_managed(void)
{
    const CUdeviceptr other = allocate(2 * (size_t)SIZE);
    for (int i = 0; i < 40; i++) {
        const CUdeviceptr memory = allocate_as(MANAGED, SIZE);
        memset((void *)memory, 0, SIZE);
        for (size_t size = SIZE; size <= SIZE + 1; size++) {
            const CUresult expected = size == SIZE ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
            REQUIRE(advise(memory + 8, size - 8) == expected);
            REQUIRE(cuMemcpyDtoD(memory, other, size) == expected);
            REQUIRE(cuMemcpyDtoD(other, memory, size) == expected);
            REQUIRE(cuStreamAttachMemAsync(NULL, memory, size, CU_MEM_ATTACH_HOST) == expected);
        }
        OK(cuStreamAttachMemAsync(NULL, memory, 0, CU_MEM_ATTACH_HOST));
        REQUIRE(cuMemFreeHost((void *)memory) == CUDA_ERROR_INVALID_VALUE);
    }
}

static enum kind kind_named(const char *name)
{
    static const char *const names[KIND_COUNT] = {"device", "ordered", "pinned", "managed"};
    enum kind kind = DEVICE;
    while (kind < MANAGED && strcmp(name, names[kind]) != 0)
        kind++;
    return kind;
}

static void write_and_end(const char *kind_name, long offset, const char *end)
{
    static struct CUfunc_st writer = {"_Z6writerPc", 1};
    const enum kind kind = kind_named(kind_name);
    for (int i = 0; i < 40 && strcmp(kind_name, "one_of_many") == 0; i++)
        allocate_as(MANAGED, SIZE);
    CUdeviceptr memory = allocate_as(kind, SIZE);
    void *arguments[] = {&memory};
    fake.next_launch_faults = strcmp(end, "fault") == 0;
    fake.faulting_address = memory + (CUdeviceptr)offset;
    OK(cuLaunchKernel(&writer, 1, 1, 1, 1, 1, 1, 0, NULL, arguments, NULL));
    if (cuCtxSynchronize() != CUDA_SUCCESS || strcmp(end, "fault") == 0)
        return;
    ((char *)memory)[offset] = 1;
    if (strcmp(end, "free") == 0)
        OK(free_as(kind, memory));
    if (strcmp(end, "reset") == 0) {
        fake.context_id += cuDevicePrimaryCtxReset(0) == CUDA_SUCCESS;
        REQUIRE(!is_mapped(memory));
    }
}

int main(int argc, char **argv)
{
    const char *const name = argc >= 2 ? argv[1] : "";
    if (strcmp(name, "shares") == 0) {
        share();
        return 0;
    }
    start();
    if (strcmp(name, "bounds") == 0) {
        keep_to_bounds();
    } else if (strcmp(name, "updates") == 0) {
        update_graph(allocate(SIZE), allocate_unguarded());
        update_graph(allocate_unguarded(), allocate(SIZE));
    } else if (strcmp(name, "two_contexts") == 0) {
        copy_between_contexts();
    } else if (strcmp(name, "layouts") == 0 && argc == 3) {
        check_layouts(kind_named(argv[2]));
    } else if (strcmp(name, "write") == 0 && argc >= 5) {
        write_and_end(argv[2], strtol(argv[3], NULL, 10), argv[4]);
    } else if (strcmp(name, "host_calls") == 0) {
        use_pinned();
        use_managed();
    } else if (strcmp(name, "pool") == 0) {
        print_pool_statistics();
    } else {
        REQUIRE(strcmp(name, "alignments") == 0);
        print_alignments();
    }
    return 0;
}
// NOLINTEND(performance-no-int-to-ptr)
