/* silent CASE: bugs that give no status, and their correct twins, for the modern fake driver. Its
 * guarded memory is the host's, so the program itself makes a kernel's accesses. */
#include "support/fake_driver.h"
#include "support/is_mapped.h"
#include "support/require.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// NOLINTBEGIN(performance-no-int-to-ptr)

static struct CUfunc_st user = {"_Z4userPf", 1};
static struct CUfunc_st bystander = {"_Z9bystanderPf", 1};
static struct CUfunc_st half_a_barrier = {"_Z14half_a_barrierPi", 1}; /* as in barrier.nvcudmp */

static CUdeviceptr allocate(size_t size)
{
    CUdeviceptr memory = 0;
    OK(cuMemAlloc(&memory, size));
    return memory;
}

static CUdeviceptr release(CUdeviceptr memory)
{
    OK(cuMemFree(memory));
    return memory;
}

static void launch(CUfunction kernel, CUdeviceptr memory)
{
    void *arguments[] = {&memory};
    OK(cuLaunchKernel(kernel, 2, 1, 1, 128, 1, 1, 0, NULL, arguments, NULL));
}

static CUdeviceptr write_at(CUdeviceptr memory, long offset)
{
    launch(&user, memory);
    launch(&bystander, allocate(4));
    ((char *)memory)[offset] = 1;
    return memory;
}

static void fault_at(CUdeviceptr memory, long offset)
{
    fake.faulting_address = memory + (CUdeviceptr)offset;
    fake.next_launch_faults = true;
    launch(&user, memory);
    cuCtxSynchronize();
}

/* Buffers of seeded sizes come and go, and each must end at an unmapped address. */
static void check_layouts(void)
{
    const char *const mode = getenv("CUCHECK_GUARD");
    const size_t alignment = mode && strcmp(mode, "exact") == 0 ? 1 : 512;
    CUdeviceptr live[16] = {0};
    unsigned seed = 1;
    for (int i = 0; i < 200; i++) {
        const size_t size = 1 + (size_t)rand_r(&seed) % (i % 3 ? 600 : 5 << 20);
        CUdeviceptr *const place = &live[rand_r(&seed) % 16];
        CUdeviceptr start = 0;
        size_t found = 0;
        REQUIRE(!*place || !is_mapped(release(*place)));
        *place = allocate(size);
        memset((void *)*place, 0, size);
        const CUdeviceptr end = *place + (size + alignment - 1) / alignment * alignment;
        REQUIRE(*place % alignment == 0 && !is_mapped(end) && !is_mapped(end + (8 << 20)));
        OK(cuMemGetAddressRange(&start, &found, *place + size - 1));
        REQUIRE(start == *place && found == size);
    }
}

static void free_in_order(void)
{
    CUdeviceptr memory = 0;
    OK(cuMemAllocAsync(&memory, 100, NULL));
    OK(cuMemFreeAsync(memory, NULL));
    REQUIRE(!is_mapped(memory));
    OK(cuMemAllocAsync(&memory, 100, NULL));
    fake.gpu_is_behind = true;
    OK(cuMemFreeAsync(memory, NULL));
    REQUIRE(is_mapped(memory) && cuMemFreeAsync(memory, NULL) == CUDA_ERROR_INVALID_VALUE);
    fake.waits++;
    OK(cuCtxSynchronize());
    REQUIRE(!is_mapped(memory));
}

/* A hot loop gets its buffers back, each on its own stream; a new line's free still unmaps. */
static void reuse_in_order(void)
{
    const char *const mode = getenv("CUCHECK_GUARD");
    const bool is_exact = mode && strcasestr(mode, "exact");
    CUstream streams[2] = {NULL};
    CUdeviceptr latest[2] = {0};
    CUdeviceptr memory = 0;
    int reuses = 0;
    OK(cuStreamCreate(&streams[1], CU_STREAM_NON_BLOCKING));
    for (int i = 0; i < 1500; i++) {
        OK(cuMemAllocAsync(&memory, 100, streams[i % 2]));
        OK(cuMemFreeAsync(memory, streams[i % 2]));
        REQUIRE(memory != latest[1 - i % 2] &&
                cuMemFreeAsync(memory, NULL) == CUDA_ERROR_INVALID_VALUE);
        reuses += memory == latest[i % 2];
        latest[i % 2] = memory;
    }
    REQUIRE(is_exact ? reuses == 0 : reuses > 450);
    OK(cuMemAllocAsync(&memory, 100, NULL));
    OK(cuMemFreeAsync(memory, NULL));
    REQUIRE(!is_mapped(memory));
    fake.context_id++;
    OK(cuDevicePrimaryCtxReset(0));
    REQUIRE(!is_mapped(latest[0]) && !is_mapped(latest[1]));
}

static void use_in_order(bool faults)
{
    CUdeviceptr memory = 0;
    OK(cuMemAllocAsync(&memory, 1024, NULL));
    fake.faulting_address = faults ? memory + 1024 : fake.faulting_address;
    fake.next_launch_faults = faults;
    launch(&user, memory);
    cuMemFreeAsync(memory, NULL);
}

static void use_in_turn(bool has_rival)
{
    for (int i = 0; i < 1200; i++) {
        if (has_rival)
            use_in_order(false);
        use_in_order(i == 1199);
    }
    cuCtxSynchronize();
}

static void give_all_back(void)
{
    size_t before = 0;
    size_t after = 0;
    size_t total = 0;
    release(allocate(1));
    OK(cuMemGetInfo(&before, &total));
    release(allocate(100));
    OK(cuMemGetInfo(&after, &total));
    REQUIRE(after == before);
    const CUdeviceptr memory = allocate(100);
    fake.context_id++;
    OK(cuDevicePrimaryCtxReset(0));
    REQUIRE(!is_mapped(memory) && is_mapped(allocate(100)));
}

static void refuse_as_bare(void)
{
    static const char bytes[101];
    CUdeviceptr memory = allocate(100);
    REQUIRE(cuMemcpyHtoD(memory, bytes, sizeof bytes) == CUDA_ERROR_INVALID_VALUE);
    REQUIRE(cuMemFree(memory + 1) == CUDA_ERROR_INVALID_VALUE);
    REQUIRE(cuMemFree(release(memory)) == CUDA_ERROR_INVALID_VALUE);
    REQUIRE(cuMemAlloc(&memory, (size_t)75 << 30U) == CUDA_ERROR_OUT_OF_MEMORY);
}

static void start(void)
{
    CUcontext context;
    OK(cuInit(0));
    OK(cuDevicePrimaryCtxRetain(&context, 0));
    fake.has_launched = true;
}

static void share(void)
{
    CUipcMemHandle handle;
    CUdeviceptr memory = 0;
    int ends[2];
    int status = 0;
    REQUIRE(pipe(ends) == 0);
    const bool is_child = fork() == 0;
    start();
    if (is_child) {
        REQUIRE(read(ends[0], &handle, sizeof handle) == sizeof handle);
        OK(cuIpcOpenMemHandle(&memory, handle, 1));
        REQUIRE(!is_mapped(memory + 1024) && cuMemFree(memory) == CUDA_ERROR_INVALID_VALUE);
        ((char *)memory)[1023] = 7;
        OK(cuIpcCloseMemHandle(memory));
        exit(is_mapped(memory));
    }
    memory = allocate(1024);
    OK(cuIpcGetMemHandle(&handle, memory + 8));
    REQUIRE(write(ends[1], &handle, sizeof handle) == sizeof handle);
    REQUIRE(wait(&status) > 0 && status == 0 && ((char *)memory)[1023] == 7);
    REQUIRE(cuIpcOpenMemHandle(&memory, handle, 1) == CUDA_ERROR_INVALID_CONTEXT);
}

static void get_stuck(void)
{
    launch(&bystander, 0);
    fake.is_slow = true;
    launch(&half_a_barrier, 0);
    launch(&user, 0);
}

static void wait_for_gpu(void)
{
    puts("waiting");
    OK(cuCtxSynchronize());
}

static void poll_gpu(void)
{
    while (cuStreamQuery(NULL) == CUDA_ERROR_NOT_READY)
        usleep(1000);
}

static void *finish_slowly(void *unused)
{
    do
        usleep(20000);
    while (fake_finish_work());
    fake.is_slow = false;
    return unused;
}

static void queue_slow_work(void)
{
    pthread_t gpu;
    fake.is_slow = true;
    for (int i = 0; i < 100; i++)
        launch(&user, 0);
    pthread_create(&gpu, NULL, finish_slowly, NULL);
}

static void await_value(void)
{
    OK(cuStreamWaitValue32(NULL, allocate(4), 7, 0));
    launch(&user, 0);
}

/* clang-format off */
#define CASES(X) \
    X(past_end, release(write_at(allocate(1000), 1000))) \
    X(before_start, write_at(allocate(1000), -4096)) \
    X(in_reused_pages, release(allocate(1000)); release(write_at(allocate(1000), 1023))) \
    X(before_reset, write_at(allocate(1000), 1000); cuDevicePrimaryCtxReset(0)) \
    X(last_byte, release(write_at(allocate(1000), 999))) \
    X(fault_past_end, fault_at(allocate(1000), 1 << 20)) \
    X(fault_after_free, fault_at(release(allocate(1000)), 8)) \
    X(fault_far_away, fault_at(allocate(1000), 1 << 30)) \
    X(fault_past_reused, use_in_turn(false)) \
    X(fault_past_rivals, use_in_turn(true)) \
    X(layouts, check_layouts()) \
    X(in_order, free_in_order()) \
    X(reuses_in_order, reuse_in_order()) \
    X(gives_back, give_all_back()) \
    X(refusals, refuse_as_bare()) \
    X(three_buffers, allocate(1); allocate(1); allocate(2 << 20)) \
    X(stuck, get_stuck(); wait_for_gpu()) \
    X(stuck_polling, get_stuck(); poll_gpu()) \
    X(stuck_on_value, await_value(); wait_for_gpu()) \
    X(stuck_in_function, OK(cuLaunchHostFunc(NULL, NULL, NULL)); wait_for_gpu()) \
    X(slow, start(); queue_slow_work(); wait_for_gpu()) \
    X(slow_polling, queue_slow_work(); poll_gpu()) \
    X(slow_host, get_stuck(); sleep(2))
/* clang-format on */
#define RUN_IF_CHOSEN(name, ...)       \
    if (strcmp(argv[1], #name) == 0) { \
        start();                       \
        __VA_ARGS__;                   \
        return 0;                      \
    }

int main(int argc, char **argv) // NOLINT(readability-function-cognitive-complexity)
{
    if (argc != 2)
        return 2;
    CASES(RUN_IF_CHOSEN)
    REQUIRE(strcmp(argv[1], "shares") == 0);
    share();
    return 0;
}
// NOLINTEND(performance-no-int-to-ptr)
