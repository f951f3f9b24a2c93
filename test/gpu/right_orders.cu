// Right programs whose work is ordered in some less common way. See races.h.
#include "gpu/races.h"

#include <atomic>
#include <future>
#include <mutex>
#include <thread>

// A kernel on stream `a` writes, `order` runs, and a kernel on stream `b` reads.
template <class Order>
static void write_then_read(cudaStream_t a, cudaStream_t b, Order order)
{
    float *x = filled(0);
    float *y = filled(0);
    load_kernel(twice);
    fill<<<blocks, threads, 0, a>>>(x, 1);
    order(a, b);
    twice<<<blocks, threads, 0, b>>>(y, x);
    expect(y, 2);
}

template <class Order>
static void write_then_read(Order order)
{
    write_then_read(new_stream(), new_stream(), order);
}

// For waits with no deadline of their own: SIGALRM ends the process.
struct time_limit {
    time_limit()
    {
        alarm(5);
    }
    ~time_limit()
    {
        alarm(0);
    }
};

template <class Condition>
static void poll_until(Condition holds)
{
    const time_limit limit;
    while (!holds()) {
    }
    std::atomic_thread_fence(std::memory_order_acquire);
}

static CUdeviceptr address_of(const void *pointer)
{
    return reinterpret_cast<CUdeviceptr>(pointer);
}

// ---- Queries and events

CASE(stream_query)
{
    write_then_read([](cudaStream_t a, cudaStream_t) {
        poll_until([=] { return cudaStreamQuery(a) == cudaSuccess; });
    });
}

CASE(event_query)
{
    write_then_read([](cudaStream_t a, cudaStream_t) {
        cudaEvent_t done = new_event();
        OK(cudaEventRecord(done, a));
        poll_until([=] { return cudaEventQuery(done) == cudaSuccess; });
    });
}

CASE(query_before_reading_a_download)
{
    float *host = pinned(0);
    float *x = filled(1);
    cudaStream_t a = new_stream();
    OK(cudaMemcpyAsync(host, x, bytes, to_host, a));
    poll_until([=] { return cudaStreamQuery(a) == cudaSuccess; });
    expect_on_host(host, 1);
}

CASE(elapsed_time_query)
{
    write_then_read([](cudaStream_t a, cudaStream_t) {
        cudaEvent_t done;
        float ms = 0;
        OK(cudaEventCreate(&done));
        OK(cudaEventRecord(done, a));
        poll_until([&] { return cudaEventElapsedTime(&ms, done, done) == cudaSuccess; });
        cudaGetLastError(); // It may hold "not ready".
    });
}

CASE(through_a_third_stream)
{
    write_then_read([](cudaStream_t a, cudaStream_t b) {
        cudaStream_t between = new_stream();
        wait_for(between, a);
        wait_for(b, between);
        OK(cudaStreamDestroy(between));
    });
}

// A wait takes the event as it is at the time of the call.
CASE(event_recorded_again)
{
    write_then_read([](cudaStream_t a, cudaStream_t b) {
        cudaEvent_t event = new_event();
        OK(cudaEventRecord(event, a));
        OK(cudaStreamWaitEvent(b, event));
        OK(cudaEventRecord(event, new_stream()));
    });
}

CASE(event_of_a_destroyed_stream)
{
    write_then_read([](cudaStream_t a, cudaStream_t) {
        cudaEvent_t event = new_event();
        OK(cudaEventRecord(event, a));
        OK(cudaStreamDestroy(a));
        OK(cudaEventSynchronize(event));
    });
}

CASE(chain_of_150_streams)
{
    float *x = filled(0);
    cudaStream_t previous = new_stream();
    for (int i = 0; i < 150; i++) {
        cudaStream_t next = new_stream();
        wait_for(next, previous);
        add<<<blocks, threads, 0, next>>>(x, 1);
        previous = next;
    }
    expect(x, 150);
}

CASE(slices_on_256_streams)
{
    float *x = unwritten();
    float *y = unwritten();
    cudaStream_t last = new_stream();
    for (int first = 0; first < count; first += threads) {
        cudaStream_t a = new_stream();
        fill<<<1, threads, 0, a>>>(x + first, 1);
        wait_for(last, a);
    }
    twice<<<blocks, threads, 0, last>>>(y, x);
    expect(y, 2);
}

// ---- The legacy stream, and calls that wait

CASE(legacy_stream_first)
{
    write_then_read(nullptr, blocking_stream(), [](cudaStream_t, cudaStream_t) {});
}

CASE(legacy_stream_second)
{
    write_then_read(blocking_stream(), nullptr, [](cudaStream_t, cudaStream_t) {});
}

CASE(legacy_stream_after_a_per_thread_one)
{
    write_then_read(cudaStreamPerThread, cudaStreamLegacy, [](cudaStream_t, cudaStream_t) {});
}

CASE(legacy_memset_between)
{
    float *other = unwritten();
    write_then_read(blocking_stream(), blocking_stream(),
                    [=](cudaStream_t, cudaStream_t) { OK(cudaMemsetAsync(other, 0, bytes)); });
}

CASE(legacy_event_between)
{
    write_then_read(blocking_stream(), blocking_stream(),
                    [](cudaStream_t, cudaStream_t) { OK(cudaEventRecord(new_event())); });
}

CASE(blocking_download_between)
{
    float *other = filled(0, 1);
    write_then_read(blocking_stream(), new_stream(), [=](cudaStream_t, cudaStream_t) {
        float value = 0;
        OK(cudaMemcpy(&value, other, sizeof value, to_host));
    });
}

CASE(blocking_upload_from_pinned_memory)
{
    float *host = pinned(1);
    float *x = unwritten();
    OK(cudaMemcpy(x, host, bytes, to_device));
    host[0] = 9;
    add<<<blocks, threads, 0, new_stream()>>>(x, 1);
    expect(x, 2);
}

// CUDA lets these bytes arrive after the call, but the check takes them to have arrived.
CASE(blocking_upload_from_pageable_memory)
{
    const std::vector<float> host(count, 1);
    float *x = filled(0);
    cudaStream_t a = new_stream();
    OK(cudaMemcpy(x, host.data(), bytes, to_device));
    let_time_pass();
    add<<<blocks, threads, 0, a>>>(x, 1);
    expect(x, 2);
}

CASE(free_between)
{
    float *other = unwritten();
    write_then_read([=](cudaStream_t, cudaStream_t) { OK(cudaFree(other)); });
}

// The pool orders the reuse of an address by itself.
CASE(pool_shared_by_two_streams)
{
    float *const sums[] = {filled(0, 1), filled(0, 1)};
    cudaStream_t streams[] = {new_stream(), new_stream()};
    for (int i = 0; i < 8; i++) {
        cudaStream_t a = streams[i % 2];
        void *x = nullptr;
        OK(cudaMallocAsync(&x, bytes, a));
        fill<<<blocks, threads, 0, a>>>(static_cast<float *>(x), 1);
        sum_into<<<blocks, threads, 0, a>>>(sums[i % 2], static_cast<float *>(x));
        OK(cudaFreeAsync(x, a));
        let_time_pass();
    }
    expect(sums[0], 4 * count, 1);
    expect(sums[1], 4 * count, 1);
}

// ---- Host functions

CASE(host_function_sets_a_flag)
{
    static std::atomic<bool> done;
    write_then_read([](cudaStream_t a, cudaStream_t) {
        OK(cudaLaunchHostFunc(
            a, [](void *) { done = true; }, nullptr));
        poll_until([] { return done.load(); });
    });
}

CASE(callback_wakes_the_reader_of_a_download)
{
    static std::promise<void> arrived;
    float *host = pinned(0);
    float *x = filled(1);
    cudaStream_t a = new_stream();
    const cudaStreamCallback_t wake = [](cudaStream_t, cudaError_t, void *) {
        arrived.set_value();
    };
    OK(cudaMemcpyAsync(host, x, bytes, to_host, a));
    OK(cudaStreamAddCallback(a, wake, nullptr, 0));
    const time_limit limit;
    arrived.get_future().wait();
    expect_on_host(host, 1);
}

static void increment_on_host(void *memory)
{
    auto *const values = static_cast<float *>(memory);
    for (int i = 0; i < count; i++)
        values[i]++;
}

CASE(host_function_fills_an_upload)
{
    float *host = pinned(0);
    float *x = unwritten();
    float *total = filled(0, 1);
    cudaStream_t a = new_stream();
    for (int i = 0; i < 3; i++) {
        OK(cudaLaunchHostFunc(a, increment_on_host, host));
        OK(cudaMemcpyAsync(x, host, bytes, to_device, a));
        sum_into<<<blocks, threads, 0, a>>>(total, x);
    }
    expect(total, 6 * count, 1);
}

CASE(host_function_between_kernels_on_managed_memory)
{
    float *x = managed(0);
    cudaStream_t a = new_stream();
    add<<<blocks, threads, 0, a>>>(x, 1);
    OK(cudaLaunchHostFunc(a, increment_on_host, x));
    add<<<blocks, threads, 0, a>>>(x, 1);
    expect(x, 3);
}

CASE(host_function_in_a_graph)
{
    float *host = pinned(0);
    float *x = filled(0);
    cudaStream_t a = new_stream();
    begin_capture(a);
    OK(cudaMemcpyAsync(host, x, bytes, to_host, a));
    OK(cudaLaunchHostFunc(a, increment_on_host, host));
    OK(cudaMemcpyAsync(x, host, bytes, to_device, a));
    cudaGraphExec_t step = instantiate(end_capture(a));
    for (int i = 0; i < 3; i++)
        OK(cudaGraphLaunch(step, a));
    expect(x, 3);
}

// ---- Stream memory operations

CASE(value_written_then_awaited)
{
    const CUdeviceptr flag = address_of(filled<int>(0, 1));
    const time_limit limit;
    write_then_read([=](cudaStream_t a, cudaStream_t b) {
        OK(cuStreamWriteValue32(a, flag, 1, 0));
        OK(cuStreamWaitValue32(b, flag, 1, CU_STREAM_WAIT_VALUE_EQ));
    });
}

// The reader is queued first, and runs second.
CASE(value_awaited_before_its_writer)
{
    float *x = unwritten();
    float *y = unwritten();
    const CUdeviceptr flag = address_of(filled<int>(0, 1));
    cudaStream_t a = new_stream();
    cudaStream_t b = new_stream();
    load_kernel(fill);
    load_kernel(twice);
    const time_limit limit;
    OK(cuStreamWaitValue32(b, flag, 1, CU_STREAM_WAIT_VALUE_GEQ));
    twice<<<blocks, threads, 0, b>>>(y, x);
    fill<<<blocks, threads, 0, a>>>(x, 1);
    OK(cuStreamWriteValue32(a, flag, 2, 0));
    expect(y, 2);
}

CASE(value_set_by_a_memset)
{
    int *const flag = filled<int>(0, 1);
    const time_limit limit;
    write_then_read([=](cudaStream_t a, cudaStream_t b) {
        OK(cudaMemsetAsync(flag, 1, sizeof(int), a));
        OK(cuStreamWaitValue32(b, address_of(flag), 1, CU_STREAM_WAIT_VALUE_AND));
    });
}

CASE(host_releases_an_upload)
{
    float *host = pinned(0);
    float *x = unwritten();
    int *const flag = pinned<int>(0, 1);
    cudaStream_t a = new_stream();
    const time_limit limit;
    OK(cuStreamWaitValue32(a, address_of(flag), 1, CU_STREAM_WAIT_VALUE_EQ));
    OK(cudaMemcpyAsync(x, host, bytes, to_device, a));
    std::fill_n(host, count, 1.F);
    __atomic_store_n(flag, 1, __ATOMIC_SEQ_CST);
    expect(x, 1);
}

// ---- Polling

static void poll_flag(const volatile int *flag)
{
    poll_until([=] { return *flag != 0; });
}

CASE(host_polls_a_written_value)
{
    float *host = pinned(0);
    float *x = filled(1);
    int *const flag = pinned<int>(0, 1);
    cudaStream_t a = new_stream();
    OK(cudaMemcpyAsync(host, x, bytes, to_host, a));
    OK(cuStreamWriteValue32(a, address_of(flag), 1, 0));
    poll_flag(flag);
    expect_on_host(host, 1);
}

CASE(host_polls_a_downloaded_flag)
{
    float *host = pinned(0);
    float *x = filled(1);
    int *const flag = pinned<int>(0, 1);
    int *const one = filled<int>(1, 1);
    cudaStream_t a = new_stream();
    OK(cudaMemcpyAsync(host, x, bytes, to_host, a));
    OK(cudaMemcpyAsync(flag, one, sizeof(int), to_host, a));
    poll_flag(flag);
    expect_on_host(host, 1);
}

// The download has landed before the host first looks, so the loop would not come round by itself.
template <class Condition>
static void poll_a_download(Condition has_arrived)
{
    float *host = pinned(0);
    float *x = filled(0);
    cudaStream_t a = new_stream();
    for (int round = 1; round <= 20; round++) {
        std::fill_n(host, count, -1.F);
        add<<<blocks, threads, 0, a>>>(x, 1);
        OK(cudaMemcpyAsync(host, x, bytes, to_host, a));
        if (round % 2)
            let_time_pass();
        poll_until([=] { return has_arrived(host); });
        poll_until([=] { return static_cast<volatile float *>(host)[count - 1] != -1; });
        expect_on_host(host + count - 1, round, 1);
    }
}

CASE(host_polls_a_word_of_a_download)
{
    poll_a_download([](const volatile float *host) { return host[half_count] != -1; });
}

CASE(host_searches_a_download_for_a_marker)
{
    poll_a_download([](const volatile float *host) {
        int markers = 0;
        for (int i = 0; i < count; i++)
            markers += host[i] == -1;
        return markers == 0;
    });
}

CASE(thread_polls_a_word_of_a_download)
{
    poll_a_download([](const volatile float *host) {
        std::thread([=] { poll_until([=] { return host[1] != -1; }); }).join();
        return true;
    });
}

// Each kernel reads what the one before has stored, so the host must not change it meanwhile.
static void poll_a_counter(float *counter)
{
    for (int i = 0; i < 200; i++)
        add<<<1, 1>>>(counter, 1);
    poll_until([=] { return *static_cast<volatile float *>(counter) == 200; });
    expect(counter, 200, 1);
}

CASE(host_polls_plain_stores_to_mapped_memory)
{
    poll_a_counter(pinned(0, 1));
}

CASE(host_polls_plain_stores_to_managed_memory)
{
    poll_a_counter(managed(0, 1));
}

// One block only.
static __global__ void fill_and_signal(float *out, volatile int *flag)
{
    out[threadIdx.x] = 1;
    __threadfence_system();
    __syncthreads();
    if (threadIdx.x == 0)
        *flag = 1;
}

// It gives up within 4 s, and the result is then wrong.
static __global__ void await_and_double(float *out, const volatile float *in,
                                        const volatile int *flag)
{
    const long long start = clock64();
    while (*flag == 0 && clock64() - start < 4000000000LL) {
    }
    __threadfence_system();
    out[threadIdx.x] = *flag == 0 ? -1 : 2 * in[threadIdx.x];
}

static void poll_a_kernel(float *x, int *flag)
{
    fill_and_signal<<<1, threads, 0, new_stream()>>>(x, flag);
    poll_flag(flag);
    expect_on_host(x, 1, threads);
}

CASE(host_polls_mapped_memory)
{
    poll_a_kernel(pinned(0), pinned<int>(0, 1));
}

CASE(host_polls_managed_memory)
{
    poll_a_kernel(managed(0), managed<int>(0, 1));
}

CASE(kernel_polls_the_host)
{
    float *x = pinned(0);
    float *y = unwritten();
    int *const flag = pinned<int>(0, 1);
    await_and_double<<<1, threads, 0, new_stream()>>>(y, x, flag);
    let_time_pass();
    std::fill_n(x, threads, 1.F);
    __atomic_store_n(flag, 1, __ATOMIC_SEQ_CST);
    expect(y, 2, threads);
}

static void signal_between_kernels(bool waiter_is_first)
{
    float *x = unwritten();
    float *y = unwritten();
    int *const flag = filled<int>(0, 1);
    cudaStream_t a = new_stream();
    cudaStream_t b = new_stream();
    load_kernel(fill_and_signal);
    load_kernel(await_and_double);
    if (waiter_is_first)
        await_and_double<<<1, threads, 0, b>>>(y, x, flag);
    fill_and_signal<<<1, threads, 0, a>>>(x, flag);
    if (!waiter_is_first)
        await_and_double<<<1, threads, 0, b>>>(y, x, flag);
    expect(y, 2, threads);
}

CASE(kernel_polls_an_earlier_kernel)
{
    signal_between_kernels(false);
}

CASE(kernel_polls_a_later_kernel)
{
    signal_between_kernels(true);
}

// ---- Threads

CASE(another_thread_waits)
{
    write_then_read([](cudaStream_t a, cudaStream_t) {
        std::thread([=] { OK(cudaStreamSynchronize(a)); }).join();
    });
}

CASE(event_handed_between_threads)
{
    float *x = unwritten();
    float *y = unwritten();
    cudaEvent_t written = new_event();
    fill<<<blocks, threads, 0, cudaStreamPerThread>>>(x, 1);
    OK(cudaEventRecord(written, cudaStreamPerThread));
    std::thread([=] {
        OK(cudaStreamWaitEvent(cudaStreamPerThread, written));
        twice<<<blocks, threads, 0, cudaStreamPerThread>>>(y, x);
        OK(cudaStreamSynchronize(cudaStreamPerThread));
    }).join();
    expect(y, 2);
}

CASE(threads_take_turns_under_a_lock)
{
    float *x = filled(0);
    std::mutex turn;
    const auto work = [&] {
        for (int i = 0; i < 10; i++) {
            const std::lock_guard<std::mutex> lock(turn);
            add<<<blocks, threads, 0, cudaStreamPerThread>>>(x, 1);
            OK(cudaStreamSynchronize(cudaStreamPerThread));
        }
    };
    std::thread workers[] = {std::thread(work), std::thread(work), std::thread(work)};
    for (std::thread &worker : workers)
        worker.join();
    expect(x, 30);
}

// ---- Graphs

CASE(event_nodes_between_graphs)
{
    float *x = unwritten();
    float *y = unwritten();
    cudaStream_t a = new_stream();
    cudaStream_t b = new_stream();
    cudaEvent_t written = new_event();
    begin_capture(a);
    fill<<<blocks, threads, 0, a>>>(x, 1);
    OK(cudaEventRecordWithFlags(written, a, cudaEventRecordExternal));
    cudaGraphExec_t writer = instantiate(end_capture(a));
    begin_capture(b);
    OK(cudaStreamWaitEvent(b, written, cudaEventWaitExternal));
    twice<<<blocks, threads, 0, b>>>(y, x);
    cudaGraphExec_t reader = instantiate(end_capture(b));
    OK(cudaGraphLaunch(writer, a));
    OK(cudaGraphLaunch(reader, b));
    expect(y, 2);
}

static cudaGraph_t graph_that_increments(float *values)
{
    cudaStream_t a = new_stream();
    begin_capture(a);
    add<<<blocks, threads, 0, a>>>(values, 1);
    return end_capture(a);
}

// After the update, the graph no longer touches the buffer that the other stream has.
CASE(graph_updated_to_another_buffer)
{
    float *x = filled(0);
    float *y = filled(0);
    cudaGraphExec_t step = instantiate(graph_that_increments(x));
    cudaGraphExecUpdateResultInfo result;
    OK(cudaGraphExecUpdate(step, graph_that_increments(y), &result));
    add<<<blocks, threads, 0, new_stream()>>>(x, 5);
    OK(cudaGraphLaunch(step, new_stream()));
    expect(x, 5);
    expect(y, 1);
}

// Launches of one executable graph run one after another, whatever their streams.
CASE(one_graph_on_two_streams)
{
    float *x = filled(0);
    cudaGraphExec_t step = instantiate(graph_that_increments(x));
    OK(cudaGraphLaunch(step, new_stream()));
    OK(cudaGraphLaunch(step, new_stream()));
    expect(x, 2);
}

CASE(child_graphs_in_a_chain)
{
    float *x = filled(0);
    cudaGraph_t child = graph_that_increments(x);
    cudaGraph_t graph;
    cudaGraphNode_t first;
    cudaGraphNode_t empty;
    cudaGraphNode_t second;
    OK(cudaGraphCreate(&graph, 0));
    OK(cudaGraphAddChildGraphNode(&first, graph, nullptr, 0, child));
    OK(cudaGraphAddEmptyNode(&empty, graph, &first, 1));
    OK(cudaGraphAddChildGraphNode(&second, graph, &empty, 1, child));
    OK(cudaGraphLaunch(instantiate(graph), new_stream()));
    expect(x, 2);
}

CASE(graph_with_its_own_memory)
{
    void *x = nullptr;
    float *total = filled(0, 1);
    cudaStream_t a = new_stream();
    begin_capture(a);
    OK(cudaMallocAsync(&x, bytes, a));
    fill<<<blocks, threads, 0, a>>>(static_cast<float *>(x), 1);
    sum_into<<<blocks, threads, 0, a>>>(total, static_cast<float *>(x));
    OK(cudaFreeAsync(x, a));
    cudaGraphExec_t step = instantiate(end_capture(a));
    for (int i = 0; i < 3; i++)
        OK(cudaGraphLaunch(step, a));
    expect(total, 3 * count, 1);
}

// ---- Programmatic dependent launch

static __global__ void wait_then_increment(float *values)
{
#if __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize();
    cudaTriggerProgrammaticLaunchCompletion();
#endif
    values[thread_index()]++;
}

CASE(chain_of_early_launches)
{
    float *x = filled(0);
    if (load_kernel(wait_then_increment).ptxVersion < 90)
        exit(77);
    cudaLaunchAttribute overlap = {};
    overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    overlap.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t launch = {dim3(blocks), dim3(threads), 0, new_stream(), &overlap, 1};
    for (int i = 0; i < 5; i++)
        OK(cudaLaunchKernelEx(&launch, wait_then_increment, x));
    expect(x, 5);
}

int main(int argc, char **argv)
{
    return run_chosen_case(argc, argv);
}
