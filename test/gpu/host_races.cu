// The host touches memory that the GPU's work may still be using. See races.h.
#include "gpu/races.h"

#include <thread>

// ---- The host reads

// After vllm-project/vllm#36013.
CASE(download_read_early)
{
    float *host = pinned(0);
    float *x = filled(1);
    cudaStream_t a = new_stream();
    OK(cudaMemcpyAsync(host, x, bytes, to_host, a)); // line: first
    synchronize_if_fixed(a);
    const float seen = host[half_count]; // line: second
    expect_value(seen, 1);
}

// After NVIDIA/cudf#2794.
CASE(scalar_read_early)
{
    float *result = pinned(0, 1);
    float *x = filled(1);
    float *total = filled(0, 1);
    sum_into<<<blocks, threads>>>(total, x);
    OK(cudaMemcpyAsync(result, total, sizeof(float), to_host)); // line: first
    synchronize_if_fixed(nullptr);
    const float seen = *result; // line: second
    expect_value(seen, count);
}

CASE(registered_download_copied_early)
{
    std::vector<float> kept(count);
    float *host = registered(0);
    float *x = filled(1);
    cudaStream_t a = new_stream();
    OK(cudaMemcpyAsync(host, x, bytes, to_host, a)); // line: first
    synchronize_if_fixed(a);
    memcpy(kept.data(), host, bytes); // line: second
    OK(cudaStreamSynchronize(a));
    expect_on_host(kept.data(), 1);
}

// A block this large goes straight to write(2), so the system is what reads it.
CASE(download_saved_early)
{
    std::vector<float> saved(count);
    FILE *const file = tmpfile();
    OK(!file);
    setvbuf(file, nullptr, _IONBF, 0);
    float *host = pinned(0);
    float *x = filled(1);
    cudaStream_t a = new_stream();
    OK(cudaMemcpyAsync(host, x, bytes, to_host, a)); // line: first
    synchronize_if_fixed(a);
    OK(fwrite(host, 1, bytes, file) != bytes); // line: second
    OK(cudaStreamSynchronize(a));
    OK(fseek(file, 0, SEEK_SET));
    OK(fread(saved.data(), 1, bytes, file) != bytes);
    OK(fclose(file));
    expect_on_host(saved.data(), 1);
}

CASE(wrong_stream_synchronized)
{
    float *host = pinned(0);
    float *x = filled(1);
    cudaStream_t a = new_stream();
    OK(cudaMemcpyAsync(host, x, bytes, to_host, a)); // line: first
    let_time_pass();
    OK(cudaStreamSynchronize(fixed ? a : nullptr));
    const float seen = host[0]; // line: second
    expect_value(seen, 1);
}

CASE(waited_for_the_first_half_only)
{
    float *host = pinned(0);
    float *x = filled(1);
    cudaStream_t a = new_stream();
    cudaEvent_t arrived = new_event();
    OK(cudaMemcpyAsync(host, x, bytes / 2, to_host, a));
    OK(cudaEventRecord(arrived, a));
    OK(cudaMemcpyAsync(host + half_count, x + half_count, bytes / 2, to_host, a)); // line: first
    let_time_pass();
    OK(cudaEventSynchronize(arrived));
    const float seen = host[fixed ? half_count - 1 : half_count]; // line: second
    expect_value(seen, 1);
}

// A stream's wait holds back that stream, and not the host.
CASE(stream_waits_in_place_of_the_host)
{
    float *host = pinned(0);
    float *x = filled(1);
    cudaStream_t a = new_stream();
    cudaStream_t b = new_stream();
    OK(cudaMemcpyAsync(host, x, bytes, to_host, a)); // line: first
    wait_for(b, a);
    synchronize_if_fixed(b);
    const float seen = host[count - 1]; // line: second
    expect_value(seen, 1);
}

CASE(download_handed_to_a_thread)
{
    float seen = 0;
    float *host = pinned(0);
    float *x = filled(1);
    cudaStream_t a = new_stream();
    OK(cudaMemcpyAsync(host, x, bytes, to_host, a)); // line: first
    synchronize_if_fixed(a);
    std::thread([&] {
        seen = host[7]; // line: second
    }).join();
    expect_value(seen, 1);
}

CASE(graph_download_read_early)
{
    float *host = pinned(0);
    float *x = filled(1);
    cudaStream_t a = new_stream();
    begin_capture(a);
    add<<<blocks, threads, 0, a>>>(x, 1);
    OK(cudaMemcpyAsync(host, x, bytes, to_host, a));
    cudaGraphExec_t step = instantiate(end_capture(a));
    OK(cudaGraphLaunch(step, a)); // line: first
    synchronize_if_fixed(a);
    const float seen = host[0]; // line: second
    expect_value(seen, 2);
}

CASE(managed_no_fence)
{
    float *x = managed(0);
    add<<<blocks, threads>>>(x, 1); // line: first
    synchronize_if_fixed(nullptr);
    const float seen = x[100]; // line: second
    expect_value(seen, 1);
}

static __managed__ float managed_result;

static __global__ void set_managed_result(float value)
{
    managed_result = value;
}

CASE(managed_variable_read_early)
{
    set_managed_result<<<1, 1>>>(3); // line: first
    synchronize_if_fixed(nullptr);
    const float seen = managed_result; // line: second
    expect_value(seen, 3);
}

CASE(mapped_read_early)
{
    float *x = pinned(0);
    cudaStream_t a = new_stream();
    fill<<<blocks, threads, 0, a>>>(x, 1); // line: first
    synchronize_if_fixed(a);
    const float seen = x[100]; // line: second
    expect_value(seen, 1);
}

CASE(download_summed_early)
{
    float *host = pinned(0);
    float *x = filled(1);
    OK(cudaMemcpyAsync(host, x, bytes, to_host)); // line: first
    synchronize_if_fixed(nullptr);
    float total = 0;
    for (int i = 0; i < count; i++)
        total += host[i]; // line: second
    expect_value(total, count);
}

CASE(early_read_fails_an_assertion)
{
    float *host = pinned(0);
    float *x = filled(1);
    OK(cudaMemcpyAsync(host, x, bytes, to_host)); // line: first
    synchronize_if_fixed(nullptr);
    if (host[5] != 1) // line: second
        abort();
}

// Each round reads the same word on the same line, as a polling loop does.
CASE(convergence_tested_early)
{
    float *reached = pinned(0, 1);
    float *x = filled(0, 1);
    for (int round = 0; round < 100; round++) {
        add<<<1, 1>>>(x, 1);
        OK(cudaMemcpyAsync(reached, x, sizeof(float), to_host)); // line: first
        synchronize_if_fixed(nullptr);
        if (*reached >= 5) // line: second
            break;
    }
    expect(x, 5, 1);
}

// ---- The host writes

// After lightseekorg/tokenspeed#376.
CASE(staging_buffer_reused)
{
    float *staging = pinned(0);
    float *x = filled(0, size_t{3} * count);
    cudaStream_t a = new_stream();
    for (size_t i = 0; i < 3; i++) {
        const std::vector<float> chunk(count, static_cast<float>(i + 1));
        memcpy(staging, chunk.data(), bytes);                             // line: second
        OK(cudaMemcpyAsync(x + i * count, staging, bytes, to_device, a)); // line: first
        synchronize_if_fixed(a);
    }
    for (size_t i = 0; i < 3; i++)
        expect(x + i * count, static_cast<double>(i + 1));
}

// After vllm-project/vllm-ascend#12079.
CASE(one_element_of_a_source_changed)
{
    float *host = pinned(1);
    float *x = filled(0);
    cudaStream_t a = new_stream();
    OK(cudaMemcpyAsync(x, host, bytes, to_device, a)); // line: first
    synchronize_if_fixed(a);
    host[count - 1] = 9; // line: second
    expect(x, 1);
}

CASE(download_target_cleared_early)
{
    float *host = pinned(5);
    float *x = filled(1);
    cudaStream_t a = new_stream();
    OK(cudaMemcpyAsync(host, x, bytes, to_host, a)); // line: first
    synchronize_if_fixed(a);
    memset(host, 0, bytes); // line: second
    expect(host, 0);
}

CASE(managed_input_changed_early)
{
    float *x = managed(1);
    float *y = filled(0);
    twice<<<blocks, threads>>>(y, x); // line: first
    synchronize_if_fixed(nullptr);
    x[100] = 9; // line: second
    expect(y, 2);
}

CASE(mapped_input_changed_early)
{
    float *x = pinned(1);
    float *y = filled(0);
    cudaStream_t a = new_stream();
    twice<<<blocks, threads, 0, a>>>(y, x); // line: first
    synchronize_if_fixed(a);
    x[100] = 9; // line: second
    expect(y, 2);
}

int main(int argc, char **argv)
{
    return run_chosen_case(argc, argv);
}
