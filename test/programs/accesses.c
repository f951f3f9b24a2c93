/* Bugs for the checks `order` and `unwritten`, on the fake driver: accesses CASE [VARIANT]. Without
 * a variant most cases have their bug, and a variant mends it or only looks like it. IMAGE names
 * the kernels' file, and LOADER the way to load it. */
#include "support/fake_driver.h"
#include "support/nccl_api.h"
#include "support/require.h"

#include <assert.h>
#include <limits.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTBEGIN(performance-no-int-to-ptr)

/* pytorch_cache.cu */
CUdeviceptr allocate_tensor(size_t size);
void free_tensor(CUdeviceptr start);

enum { BLOCK = 128, COUNT = 1024, HALF = COUNT / 2, SIZE = COUNT * sizeof(int) };

static const char *variant = "";
static CUlibrary library;
static CUmodule module;
static CUstream one, other;
static CUevent event;
static CUdeviceptr data, results, spare, fresh;
static int pageable[COUNT];

static bool is(const char *name)
{
    return strcmp(variant, name) == 0;
}

static const char *setting(const char *name, const char *fallback)
{
    const char *const value = getenv(name);
    return value ? value : fallback;
}

enum { IMAGE_ROOM = 1 << 20 };

static void *read_image(const char *name, size_t *size)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", setting("IMAGES", "."), name);
    FILE *const file = fopen(path, "rb");
    void *const bytes =
        mmap(NULL, IMAGE_ROOM, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(file && bytes != MAP_FAILED);
    *size = fread(bytes, 1, IMAGE_ROOM - 1, file);
    fclose(file);
    return bytes;
}

/* Only the runtime promises the driver that an image will last. */
static void load_kernels(void)
{
    const char *const loader = setting("LOADER", "runtime");
    const char *const name = setting("IMAGE", "plain.fatbin");
    size_t size = 0;
    void *const image = read_image(name, &size);
    const struct {
        uint32_t magic, version;
        const void *fatbin, *unused;
    } wrapper = {0x466243b1, 1, image, NULL};
    if (getenv("COMPILED"))
        fake.compiled = read_image(setting("COMPILED", ""), &fake.compiled_size);
    if (strcmp(loader, "file") == 0) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", setting("IMAGES", "."), name);
        OK(cuModuleLoad(&module, path));
    } else if (strcmp(loader, "module") == 0) {
        OK(cuModuleLoadData(&module, image));
    } else {
        OK(cuLibraryLoadData(&library, &wrapper, NULL, NULL, 0, NULL, NULL, 0));
    }
    if (strcmp(loader, "runtime") != 0) /* as if it were freed */
        mprotect(image, IMAGE_ROOM, PROT_NONE);
}

static CUfunction kernel_named(const char *name)
{
    static struct {
        const char *name;
        CUfunction handle;
    } known[16];
    size_t i = 0;
    while (known[i].name && strcmp(known[i].name, name) != 0)
        i++;
    if (!known[i].name)
        OK(module ? cuModuleGetFunction(&known[i].handle, module, name)
                  : cuLibraryGetKernel((CUkernel *)&known[i].handle, library, name));
    known[i].name = name;
    return known[i].handle;
}

/* These are macros so that a report names the case's own line. */
#define WORD(value) (&(uint64_t){value})
#define LAUNCH_GRID(name, blocks, shared, stream, to, from, first, end)               \
    OK(cuLaunchKernel(kernel_named(#name), blocks, 1, 1, BLOCK, 1, 1, shared, stream, \
                      (void *[]){WORD(to), WORD(from), WORD(first), WORD(end)}, NULL))
#define LAUNCH(name, stream, to, from, first, end) \
    LAUNCH_GRID(name, ((end) - (first) + BLOCK - 1) / BLOCK, 0, stream, to, from, first, end)
#define PRODUCE(stream) LAUNCH(number, stream, data, 0, 0, COUNT)
#define CONSUME(stream) LAUNCH(add_one, stream, results, data, 0, COUNT)
#define COPY(to, from, size, stream) \
    OK(cuMemcpyAsync((uintptr_t)(to), (uintptr_t)(from), size, stream))

static CUstream new_stream(unsigned flags)
{
    CUstream stream = NULL;
    OK(cuStreamCreate(&stream, flags));
    return stream;
}

static volatile int *new_pinned(void)
{
    void *memory = NULL;
    OK(cuMemAllocHost(&memory, SIZE));
    return memset(memory, 0, SIZE);
}

static void make_wait(CUstream later, CUstream earlier)
{
    OK(cuEventRecord(event, earlier));
    OK(cuStreamWaitEvent(later, event, 0));
}

static void do_nothing(void *unused)
{
    (void)unused;
}

static void finish_slow_work(void)
{
    fake.is_slow = false;
    while (fake_finish_work())
        continue;
}

/* Each variant that starts with "late" or "wrong" leaves `one` and `other` unordered. */
static void order_by_variant(void)
{
    if (is("event")) {
        make_wait(other, one);
    } else if (is("third_stream")) {
        CUstream third = new_stream(CU_STREAM_NON_BLOCKING);
        make_wait(third, one);
        make_wait(other, third);
    } else if (is("wrong_way")) {
        make_wait(one, other);
    } else if (is("wrong_event")) {
        OK(cuStreamWaitEvent(other, event, 0));
    } else if (is("stream_wait") || is("wrong_stream")) {
        OK(cuStreamSynchronize(is("stream_wait") ? one : other));
    } else if (is("context_wait")) {
        OK(cuCtxSynchronize());
    } else if (is("event_wait") || is("event_query")) {
        OK(cuEventRecord(event, one));
        OK(is("event_wait") ? cuEventSynchronize(event) : cuEventQuery(event));
    } else if (is("stream_query")) {
        OK(cuStreamQuery(one));
    } else if (is("late_query")) {
        REQUIRE(cuStreamQuery(one) == CUDA_ERROR_NOT_READY);
    } else if (is("callback") || is("late_callback")) {
        OK(cuLaunchHostFunc(one, do_nothing, NULL));
    } else if (is("pageable_download")) {
        COPY(pageable, spare, SIZE, one);
    } else if (is("free")) {
        OK(cuMemFree(spare));
    }
}

static void two_kernels(void)
{
    OK(cuEventRecord(event, one));
    fake.is_slow = strncmp(variant, "late", 4) == 0;
    PRODUCE(one); /* line: producer */
    order_by_variant();
    CONSUME(other); /* line: consumer */
}

static void repeated(void)
{
    for (int i = 0; i < 20; i++) {
        PRODUCE(one);
        CONSUME(other);
    }
}

static void sharing(void)
{
    if (is("halves") || is("one_too_many")) {
        LAUNCH(number, one, data, 0, 0, HALF + is("one_too_many"));
        LAUNCH(number, other, data, 0, HALF, COUNT);
    } else if (is("pointers")) {
        LAUNCH(number, one, data, 0, 0, HALF);
        LAUNCH(add_one, other, data + SIZE / 2, spare, 0, HALF);
    } else if (is("interleaved")) {
        LAUNCH(number_every_other, one, data, 0, 0, COUNT);
        LAUNCH(number_every_other, other, data, 0, 1, COUNT);
    } else if (is("reads")) {
        CONSUME(one);
        LAUNCH(add_one, other, spare, data, 0, COUNT);
    } else if (is("atomics")) {
        LAUNCH(count_up, one, data, 0, 0, COUNT);
        LAUNCH(count_up, other, data, 0, 0, COUNT);
    }
}

static void copy_and_kernel(void)
{
    COPY(data + SIZE / 2, new_pinned(), SIZE / 2, one); /* line: upload */
    order_by_variant();
    LAUNCH(add_one, other, results, data, 0, is("rest") ? HALF : COUNT); /* line: after_upload */
}

static void memset_and_copy(void)
{
    OK(cuMemsetD32Async(data + 400, 7, 10, one)); /* line: memset */
    order_by_variant();
    COPY(results, data, is("rest") ? 400 : 401, other); /* line: copy */
}

static void two_memsets(void)
{
    const unsigned float_one = 0x3f800000;
    OK(cuMemsetD32Async(data, 0, COUNT, one));
    OK(cuMemsetD32Async(data, is("zeros") ? 0 : is("floats") ? float_one : 1, COUNT, other));
}

static void rows(void)
{
    OK(cuMemsetD2D32Async(data, 256, 1, 32, 16, one));
    OK(cuMemsetD2D32Async(data + 128, 256, 2, is("columns") ? 32 : 33, 15, other));
}

static void legacy_stream(void)
{
    CUstream stream = is("blocking")     ? new_stream(0)
                      : is("per_thread") ? CU_STREAM_PER_THREAD
                                         : one;
    PRODUCE(NULL);
    CONSUME(stream);
    if (stream != one)
        PRODUCE(NULL);
}

static void blocking_streams(void)
{
    PRODUCE(new_stream(0));
    if (is("legacy_between"))
        OK(cuMemsetD32Async(spare, 0, 1, NULL));
    CONSUME(new_stream(0));
}

static void *produce_on_own_stream(void *unused)
{
    PRODUCE(CU_STREAM_PER_THREAD);
    if (is("stream_wait"))
        OK(cuStreamSynchronize(CU_STREAM_PER_THREAD));
    return unused;
}

static void two_threads(void)
{
    pthread_t thread;
    if (is("same_thread"))
        produce_on_own_stream(NULL);
    else
        REQUIRE(!pthread_create(&thread, NULL, produce_on_own_stream, NULL) &&
                !pthread_join(thread, NULL));
    CONSUME(CU_STREAM_PER_THREAD);
}

/* The driver orders a blocking copy in its buffer's context, whichever is current. */
static void other_context(void)
{
    CUcontext context = NULL;
    OK(cuCtxCreate_v2(&context, 0, 0));
    OK(cuMemAlloc(&data, SIZE));
    OK(cuMemsetD32Async(data, 1, COUNT, NULL));
    OK(cuCtxPopCurrent(&context));
    OK(cuMemcpyDtoH(pageable, data, SIZE));
}

static void wait_value(void)
{
    const CUdeviceptr flag = (uintptr_t)new_pinned();
    if (!is("consumer_first"))
        PRODUCE(one);
    if (!is(""))
        OK(cuStreamWaitValue32(other, flag, 1, CU_STREAM_WAIT_VALUE_EQ));
    CONSUME(other);
    if (is("consumer_first"))
        PRODUCE(one);
    OK(cuStreamWriteValue32(one, flag, 1, 0));
}

/* The producer sets the flag itself, and is done before its launch returns. */
static void quick_producer(void)
{
    const CUdeviceptr flag = (uintptr_t)new_pinned();
    OK(cuStreamWaitValue32(other, flag, 1, CU_STREAM_WAIT_VALUE_EQ));
    CONSUME(other);
    fake.run_kernel = finish_slow_work;
    LAUNCH(number_and_signal, one, data, flag, 1, BLOCK);
}

static void waiting_kernel(void)
{
    PRODUCE(one);
    if (is("collective"))
        LAUNCH(ncclDevKernel_AllReduce, one, 0, 0, 0, 1);
    else
        OK(cuMemsetD32Async(spare, 1, 1, one));
    if (is("collective"))
        LAUNCH(ncclDevKernel_AllReduce, other, 0, 0, 0, 1);
    else if (is("unreadable"))
        LAUNCH(not_in_the_image, other, 0, spare, 0, 1);
    else
        LAUNCH(await_flag, other, 0, spare, 0, 1);
    CONSUME(other);
}

/* The host learns from a flag that the kernel's data is there. */
static void pinned_flag(void)
{
    volatile int *const flag = new_pinned();
    const CUdeviceptr address = (uintptr_t)flag;
    OK(cuMemcpyHtoD(spare, &address, sizeof address));
    for (int round = 1; round <= 80; round++) {
        if (is("indirect"))
            LAUNCH_GRID(number_and_signal_indirectly, 1, 0, one, data, spare, round, 0);
        else
            LAUNCH_GRID(number_and_signal, 1, 0, one, data, address, round, 0);
        *(int *)fake_gpu_view(address) = round;
        while (*flag != round)
            continue;
        CONSUME(other);
        OK(cuStreamSynchronize(other));
    }
}

static void downloaded_flag(void)
{
    for (int round = 1; round <= (is("often") ? 80 : 3); round++) {
        LAUNCH_GRID(number_and_signal, 1, 0, one, data, spare, round, 0);
        *(int *)fake_gpu_view(spare) = round;
        for (int flag = 0; flag != round;)
            COPY(&flag, spare, sizeof flag, other);
        COPY(pageable, data, SIZE, other);
    }
}

static void early_free(void)
{
    OK(cuMemAllocAsync(&data, SIZE, other));
    make_wait(one, other);
    PRODUCE(one); /* line: before_free */
    order_by_variant();
    OK(cuMemFreeAsync(data, other)); /* line: free */
}

static void early_use(void)
{
    OK(cuMemAllocAsync(&data, SIZE, one));
    order_by_variant();
    PRODUCE(other);
}

static void graph_branches(void)
{
    CUgraph graph = NULL;
    CUgraphExec runnable = NULL;
    OK(cuStreamBeginCapture(one, CU_STREAM_CAPTURE_MODE_GLOBAL));
    make_wait(other, one);
    PRODUCE(one); /* line: first_branch */
    if (is("edge"))
        make_wait(other, one);
    LAUNCH(add_one, other, results, is("apart") ? spare : data, 0, COUNT); /* line: second_branch */
    make_wait(one, other);
    OK(cuStreamEndCapture(one, &graph));
    OK(cuGraphInstantiateWithFlags(&runnable, graph, 0));
    for (int i = 0; i < 10; i++)
        OK(cuGraphLaunch(runnable, i % 2 ? other : one)); /* line: graph_launch */
}

/* Each has a word of its own, and there are more of them than a clock has lanes. */
static void many_streams(void)
{
    for (size_t i = 0; i < 200; i++) {
        CUstream stream = new_stream(CU_STREAM_NON_BLOCKING);
        OK(cuMemsetD32Async(data + i * sizeof(int), 1, 1, stream));
        if (is("joined") || i < 199)
            make_wait(one, stream);
    }
    COPY(results, data, SIZE, one);
}

static void host_reads(void)
{
    volatile int *const pinned = new_pinned();
    OK(cuMemsetD32Async(data, 7, COUNT, one));
    COPY(pinned, data, SIZE / 2, one); /* line: download */
    order_by_variant();
    const int value = pinned[is("rest") ? HALF : 3]; /* line: host_read */
    if (is("asserts"))
        assert(value == 7);
    if (is("killed"))
        raise(SIGKILL);
    if (is("stream_wait") || is("rest"))
        REQUIRE(value == (is("rest") ? 0 : 7));
}

static void host_writes(void)
{
    volatile int *const source = is("pageable") ? pageable : new_pinned();
    COPY(data, source, SIZE / 2, one); /* line: source_upload */
    order_by_variant();
    if (is("only_reads"))
        REQUIRE(source[5] == 0);
    else
        source[is("rest") ? HALF : 5] = 1; /* line: host_write */
}

static void managed_memory(void)
{
    OK(cuMemAllocManaged(&data, SIZE, CU_MEM_ATTACH_GLOBAL));
    PRODUCE(one);
    order_by_variant();
    pageable[0] = *(volatile int *)data;
}

static void polling(void)
{
    volatile int *const pinned = new_pinned();
    volatile int *const flag = is("flag") ? new_pinned() : &pinned[COUNT - 1];
    for (int round = 1; round <= 40; round++) {
        OK(cuMemsetD32Async(data, (unsigned)round, COUNT, one));
        COPY(pinned, data, SIZE, one);
        if (is("flag"))
            COPY(flag, data, sizeof *flag, one);
        while (*flag != round)
            if (is("again"))
                COPY(pinned, data, SIZE, one);
            else if (is("other_wait"))
                OK(cuStreamSynchronize(other));
        REQUIRE(pinned[9] == round);
    }
}

/* Each round reads the same word on the same line, as a polling loop does. */
static void convergence(void)
{
    volatile int *const error = new_pinned();
    for (int round = 0; round < 5; round++) {
        PRODUCE(one);
        COPY(error, data, sizeof *error, one);
        order_by_variant();
        pageable[round] = *error; /* line: converged */
    }
}

static void late_read(void)
{
    volatile int *const pinned = new_pinned();
    for (int round = 0; round < 100; round++) {
        OK(cuStreamSynchronize(one));
        COPY(pinned, data, SIZE, one);
    }
    order_by_variant();
    pageable[0] = pinned[0];
}

static void allocate_fresh(void)
{
    OK(cuMemAlloc(&fresh, SIZE)); /* line: fresh */
}

static void short_upload(void)
{
    allocate_fresh();
    OK(cuMemcpyHtoD(fresh, pageable, is("whole") ? SIZE : COUNT)); /* line: short_upload */
    OK(cuMemcpyDtoH(pageable, fresh, SIZE));                       /* line: raw_download */
    if (is("aborts"))
        abort();
    if (is("crashes"))
        raise(SIGILL);
    if (!is("passes"))
        exit(3);
}

static void small_gaps(void)
{
    allocate_fresh();
    const size_t period = is("padding") ? 32 : SIZE / 2;
    for (size_t start = 0; start < SIZE; start += period)
        OK(cuMemsetD32Async(fresh + start + sizeof(int), 0, period / sizeof(int) - 1, NULL));
    OK(cuMemcpyDtoH(pageable, fresh, SIZE));
    exit(3);
}

static void pattern(void)
{
    float values[2];
    if (is("pool"))
        OK(cuMemAllocAsync(&fresh, SIZE, NULL));
    else if (is("managed"))
        OK(cuMemAllocManaged(&fresh, SIZE, CU_MEM_ATTACH_GLOBAL));
    else
        allocate_fresh();
    OK(cuMemcpyDtoH(values, fresh + SIZE - sizeof values, sizeof values));
    printf("last: %f\n", (double)values[1]);
}

static void wild_index(void)
{
    allocate_fresh();
    if (is("whole") || is("spare_room"))
        OK(cuMemcpyHtoD(fresh, pageable, is("whole") ? SIZE : SIZE / 4));
    if (is("spare_room"))
        LAUNCH(look_up, NULL, data, fresh, 0, HALF);
    else
        LAUNCH(gather, NULL, data, fresh, 0, HALF); /* line: gather */
}

static void play_add_one(void)
{
    const int *const from = fake_gpu_view(fresh);
    int *const to = fake_gpu_view(results);
    for (size_t i = 0; i < COUNT; i++)
        to[i] = from[i] + 1;
}

static void missing_memset(void)
{
    allocate_fresh();
    if (!is(""))
        OK(cuMemsetD32Async(fresh, 0, is("whole") ? COUNT : HALF, NULL));
    fake.run_kernel = play_add_one;
    LAUNCH(add_one, NULL, results, fresh, 0, COUNT); /* line: reader */
    OK(cuMemcpyDtoH(pageable, results, SIZE));       /* line: result */
}

static void late_memset(void)
{
    for (int round = 0; round < 100; round++) {
        fake.run_kernel = play_add_one;
        OK(cuMemAllocAsync(&fresh, SIZE, NULL));
        if (round != 90 || is("whole"))
            OK(cuMemsetD32Async(fresh, 0, COUNT, NULL));
        LAUNCH(add_one, NULL, results, fresh, 0, COUNT);
        OK(cuMemcpyDtoH(pageable, results, SIZE));
        OK(cuMemFreeAsync(fresh, NULL));
    }
}

static void accumulating_graph(void)
{
    CUgraph graph = NULL;
    CUgraphExec runnable = NULL;
    allocate_fresh();
    OK(cuStreamBeginCapture(one, CU_STREAM_CAPTURE_MODE_GLOBAL));
    if (is("written"))
        LAUNCH(number, one, fresh, 0, 0, COUNT);
    LAUNCH(add_one, one, results, fresh, 0, COUNT); /* line: reading_node */
    OK(cuStreamEndCapture(one, &graph));
    OK(cuGraphInstantiateWithFlags(&runnable, graph, 0));
    fake.run_kernel = play_add_one;
    OK(cuGraphLaunch(runnable, one));
    COPY(pageable, results, SIZE, one);
}

static void deciding_branch(void)
{
    allocate_fresh();
    LAUNCH(keep_larger, NULL, data, fresh, 0, COUNT); /* line: decider */
    if (is("unseen"))
        exit(3);
    OK(cuMemcpyDtoH(pageable, fresh, SIZE));
    if (is("failing"))
        exit(3);
}

static void reduction(void)
{
    nccl_id id;
    nccl_handle group = NULL;
    REQUIRE(ncclGetUniqueId(&id) == 0 && ncclCommInitRank(&group, 1, id, 0) == 0);
    const int type = NCCL_FLOAT32;
    REQUIRE(!ncclAllReduce(data, data, HALF, type, NCCL_SUM, group, one)); /* line: reduction */
    order_by_variant();
    LAUNCH(add_one, other, results, data, is("apart") ? HALF : 0, COUNT);
}

static void variable(void)
{
    LAUNCH_GRID(set_table, 1, 0, one, 0, 0, 0, 0); /* line: set_table */
    order_by_variant();
    LAUNCH_GRID(read_table, 1, 0, other, results, 0, is("apart") ? BLOCK : 0, 0);
}

static void play_value_or_none(void)
{
    int *const to = fake_gpu_view(results);
    for (size_t i = 0; i < COUNT; i++)
        to[i] = INT_MAX;
}

static void empty_slots(void)
{
    allocate_fresh();
    fake.run_kernel = play_value_or_none;
    LAUNCH_GRID(value_or_none, COUNT / BLOCK, 0, NULL, results, fresh, 0, 0);
    OK(cuMemcpyDtoH(pageable, results, SIZE));
}

static size_t covered_bytes;

static void play_covered_part(void)
{
    memset(fake_gpu_view(fresh), 0, covered_bytes);
}

static void rounded_grid(void)
{
    enum { LENGTH = COUNT - 24, COVERED = COUNT - BLOCK };
    const long end = is("spare_room") ? COVERED : LENGTH;
    OK(cuMemAlloc(&fresh, LENGTH * sizeof(int)));
    covered_bytes = COVERED * sizeof(int);
    fake.run_kernel = play_covered_part;
    LAUNCH_GRID(number, LENGTH / BLOCK, 0, NULL, fresh, 0, 0, end); /* line: rounded_grid */
    OK(cuMemcpyDtoH(pageable, fresh, LENGTH * sizeof(int)));
}

enum { LONG_COUNT = 64 * COUNT, LONG_SIZE = LONG_COUNT * sizeof(int) };

/* Only the first half of the values is right. Each variant but "pinned" leaves the rest unused. */
static void use_download(CUdeviceptr source)
{
    static int copy[LONG_COUNT];
    int *values = NULL;
    mallopt(M_MMAP_THRESHOLD, 4 * LONG_SIZE);
    mallopt(M_TRIM_THRESHOLD, 4 * LONG_SIZE);
    if (is("pinned"))
        OK(cuMemAllocHost((void **)&values, LONG_SIZE));
    else
        values = malloc(LONG_SIZE);
    OK(cuMemcpyDtoH(values, source, LONG_SIZE));
    if (is("copied"))
        memcpy(copy, values, LONG_SIZE);
    if (is("finished_by_host"))
        memset(values + LONG_COUNT / 2, 0, LONG_SIZE / 2);
    const size_t used =
        is("") || is("pinned") || is("finished_by_host") ? LONG_COUNT : LONG_COUNT / 2;
    for (size_t i = 0; i < used; i++)
        pageable[0] ^= values[i]; /* line: host_use */
    if (is("freed")) {            /* the heap hands the block on, and only the system writes it */
        free(values);
        values = malloc(LONG_SIZE);
        REQUIRE(syscall(SYS_getrandom, values, LONG_SIZE, 0) == LONG_SIZE);
    }
    if (!is("pinned"))
        free(values);
}

static void half_grid(void)
{
    OK(cuMemAlloc(&fresh, LONG_SIZE));
    covered_bytes = LONG_SIZE / 2;
    fake.run_kernel = play_covered_part;
    LAUNCH_GRID(number, LONG_COUNT / BLOCK / 2, 0, NULL, fresh, 0, 0, LONG_COUNT);
    use_download(fresh);
}

static void play_long_add_one(void)
{
    const int *const from = fake_gpu_view(fresh);
    int *const to = fake_gpu_view(results);
    for (size_t i = 0; i < LONG_COUNT; i++)
        to[i] = from[i] + 1;
}

static void half_memset(void)
{
    OK(cuMemAlloc(&fresh, LONG_SIZE));
    OK(cuMemAlloc(&results, LONG_SIZE));
    OK(cuMemsetD32Async(fresh, 0, LONG_COUNT / 2, NULL));
    fake.run_kernel = play_long_add_one;
    LAUNCH(add_one, NULL, results, fresh, 0, LONG_COUNT); /* line: long_reader */
    use_download(results);
}

static void warm_up(void)
{
    int *const values = malloc(LONG_SIZE);
    OK(cuMemAlloc(&fresh, LONG_SIZE));
    OK(cuMemAlloc(&results, LONG_SIZE));
    fake.run_kernel = play_long_add_one;
    LAUNCH(add_one, NULL, results, fresh, 0, LONG_COUNT);
    OK(cuMemcpyDtoH(values, results, LONG_SIZE));
    if (is("saved"))
        REQUIRE(fwrite(values, LONG_SIZE, 1, tmpfile()) == 1);
    if (!is("last"))
        LAUNCH(number, NULL, results, 0, 0, LONG_COUNT);
    free(values);
}

static void one_hole(void)
{
    const size_t hole = 12345;
    OK(cuMemAlloc(&fresh, LONG_SIZE));
    OK(cuMemAlloc(&results, LONG_SIZE));
    OK(cuMemsetD32Async(fresh, 0, hole, NULL));
    OK(cuMemsetD32Async(fresh + (hole + 1) * sizeof(int), 0, LONG_COUNT - hole - 1, NULL));
    fake.run_kernel = play_long_add_one;
    LAUNCH(add_one, NULL, results, fresh, 0, LONG_COUNT);
    use_download(results);
}

static void play_large_total(void)
{
    *(int *)fake_gpu_view(fresh) = 123456789;
}

static void cleared_total(void)
{
    allocate_fresh();
    fake.run_kernel = play_large_total;
    LAUNCH(clear_and_sum_up, NULL, fresh, data, 0, COUNT);
    OK(cuMemcpyDtoH(pageable, fresh, sizeof(int)));
}

enum { TERMS = 1000003, TERMS_SIZE = TERMS * sizeof(int) };

static void play_sum_up(void)
{
    const unsigned *const from = fake_gpu_view(fresh);
    unsigned *const to = fake_gpu_view(results);
    for (size_t i = 0; i < TERMS; i++)
        *to += from[i];
}

/* Each thread reads from all over a large input before it comes to the total. */
static void long_sum(void)
{
    const size_t set = is("remainder") ? TERMS - 3 : is("half") ? TERMS / 2 : TERMS;
    OK(cuMemAlloc(&fresh, TERMS_SIZE));
    OK(cuMemsetD32Async(fresh, 1, set, NULL));
    if (is("no_start"))
        OK(cuMemAlloc(&results, sizeof(int)));
    fake.run_kernel = play_sum_up;
    LAUNCH_GRID(sum_up, 61, 0, NULL, results, fresh, 0, TERMS); /* line: long_sum */
    OK(cuMemcpyDtoH(pageable, results, sizeof(int)));
}

static void managed_result(void)
{
    allocate_fresh();
    OK(cuMemAllocManaged(&results, SIZE, CU_MEM_ATTACH_GLOBAL));
    fake.run_kernel = play_add_one;
    LAUNCH(add_one, NULL, results, fresh, 0, COUNT);
    if (is("written_anew"))
        memset(fake_gpu_view(results), 0, SIZE);
    OK(cuCtxSynchronize());
    if (!is("unused"))
        pageable[0] = *(volatile int *)results; /* line: managed_use */
}

/* As cudaMemcpyDefault does, it leaves the driver to tell where each end is. */
static void copy_to_graph_memory(void)
{
    CUgraph graph = NULL;
    CUgraphNode node = NULL;
    CUgraphExec runnable = NULL;
    CUDA_MEM_ALLOC_NODE_PARAMS allocation = {.bytesize = SIZE};
    OK(cuGraphCreate(&graph, 0));
    OK(cuGraphAddMemAllocNode(&node, graph, NULL, 0, &allocation));
    OK(cuGraphInstantiateWithFlags(&runnable, graph, 0));
    OK(cuGraphLaunch(runnable, one));
    COPY(allocation.dptr, data, SIZE, one);
}

static void shared_memory(void)
{
    LAUNCH_GRID(number, 1, 64, one, data, 0, 0, COUNT);
}

/* PyTorch's record_stream holds the block back until an event shows the other stream's progress. */
static void freed_tensor(void)
{
    data = allocate_tensor(SIZE); /* line: first_tensor */
    OK(cuMemsetD32Async(data, 1, COUNT, other));
    make_wait(one, other);
    CONSUME(one); /* line: side_stream */
    if (!is("kept"))
        free_tensor(data); /* line: tensor_freed */
    order_by_variant();
    data = allocate_tensor(SIZE);
    PRODUCE(other); /* line: next_tensor */
}

static void run_steps(int count, volatile int *pinned)
{
    for (int i = 0; i < count; i++) {
        CUevent done = NULL;
        OK(cuMemAllocAsync(&fresh, 64, one));
        OK(cuMemFreeAsync(fresh, one));
        PRODUCE(one);
        make_wait(other, one);
        CONSUME(other);
        COPY(pinned, results, SIZE, other);
        OK(cuEventCreate(&done, 0));
        OK(cuEventRecord(done, other));
        OK(is("waits") ? cuEventSynchronize(done) : cuStreamWaitEvent(one, done, 0));
        OK(cuEventDestroy(done));
    }
}

static size_t heap_in_use(void)
{
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

/* The rare checks keep their results, and none is due between steps 4,096 and 32,768. */
static void long_run(void)
{
    enum { STEPS = 5000 };
    volatile int *const pinned = new_pinned();
    size_t before = 0;
    for (int half = 0; half < 2; half++) {
        before = heap_in_use();
        run_steps(STEPS, pinned);
    }
    printf("from %zu to %zu bytes\n", before, heap_in_use());
    REQUIRE(heap_in_use() < before + 8 * (size_t)STEPS);
}

static void *set_on_own_stream(void *unused)
{
    OK(cuMemsetD32Async(data, 1, COUNT, CU_STREAM_PER_THREAD));
    OK(cuStreamSynchronize(CU_STREAM_PER_THREAD));
    return unused;
}

static void thread_per_task(void)
{
    enum { TASKS = 1500 };
    size_t before = 0;
    for (int i = 0; i < 2 * TASKS; i++) {
        pthread_t thread;
        before = i == TASKS ? heap_in_use() : before;
        REQUIRE(!pthread_create(&thread, NULL, set_on_own_stream, NULL) &&
                !pthread_join(thread, NULL));
    }
    REQUIRE(heap_in_use() < before + 8 * (size_t)TASKS);
}

static void prepare(void)
{
    CUcontext context = NULL;
    fake.moves_bytes = fake.has_launched = true;
    fake.architecture = 90;
    OK(cuInit(0));
    OK(cuDevicePrimaryCtxRetain(&context, 0));
    load_kernels();
    one = new_stream(CU_STREAM_NON_BLOCKING);
    other = new_stream(CU_STREAM_NON_BLOCKING);
    OK(cuEventCreate(&event, 0));
    OK(cuMemAlloc(&data, SIZE)); /* line: data */
    OK(cuMemAlloc(&results, SIZE));
    OK(cuMemAlloc(&spare, SIZE));
    OK(cuMemcpyHtoD(data, pageable, SIZE));
    OK(cuMemcpyHtoD(results, pageable, SIZE));
    OK(cuMemcpyHtoD(spare, pageable, SIZE));
}

int main(int argc, char **argv)
{
#define CASE(name)  \
    {               \
#name, name \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {CASE(two_kernels),
                 CASE(repeated),
                 CASE(sharing),
                 CASE(copy_and_kernel),
                 CASE(memset_and_copy),
                 CASE(two_memsets),
                 CASE(rows),
                 CASE(legacy_stream),
                 CASE(blocking_streams),
                 CASE(two_threads),
                 CASE(other_context),
                 CASE(wait_value),
                 CASE(quick_producer),
                 CASE(waiting_kernel),
                 CASE(pinned_flag),
                 CASE(downloaded_flag),
                 CASE(early_free),
                 CASE(early_use),
                 CASE(graph_branches),
                 CASE(many_streams),
                 CASE(host_reads),
                 CASE(host_writes),
                 CASE(managed_memory),
                 CASE(polling),
                 CASE(short_upload),
                 CASE(small_gaps),
                 CASE(pattern),
                 CASE(wild_index),
                 CASE(missing_memset),
                 CASE(accumulating_graph),
                 CASE(deciding_branch),
                 CASE(variable),
                 CASE(reduction),
                 CASE(empty_slots),
                 CASE(rounded_grid),
                 CASE(half_grid),
                 CASE(half_memset),
                 CASE(warm_up),
                 CASE(one_hole),
                 CASE(cleared_total),
                 CASE(late_read),
                 CASE(late_memset),
                 CASE(long_sum),
                 CASE(managed_result),
                 CASE(convergence),
                 CASE(copy_to_graph_memory),
                 CASE(shared_memory),
                 CASE(freed_tensor),
                 CASE(thread_per_task),
                 CASE(long_run)};
    variant = argc > 2 ? argv[2] : "";
    for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(argv[1], cases[i].name) != 0)
            continue;
        prepare();
        cases[i].run();
        finish_slow_work();
        OK(cuCtxSynchronize());
        puts("finished");
        return 0;
    }
    return 9;
}

// NOLINTEND(performance-no-int-to-ptr)
