/* The kernels of simulator_cases.cu. Each takes some of the same four arguments. */
#ifdef __NVCC__ /* only it knows their intrinsics */
#include <assert.h>
#include <cuda_fp16.h>
#include <stdio.h>

#define KERNEL(name) extern "C" __global__ void name(int *out, int *in, int n, int m)
#define INDEX ((int)(blockIdx.x * blockDim.x + threadIdx.x))
#define STRIDE ((int)(gridDim.x * blockDim.x))

/* clang-format off */
KERNEL(fill) { if (INDEX < n) out[INDEX] = m; }
KERNEL(fill_unbounded) { out[INDEX] = m; }
KERNEL(fill_every_other) { if (INDEX < n) out[2 * INDEX + m] = 1; }
KERNEL(fill_backwards) { if (INDEX < n) out[n - 1 - INDEX] = m; }
KERNEL(fill_by_fours) { if (INDEX < n / 4) ((int4 *)out)[INDEX] = make_int4(m, m, m, m); }
KERNEL(fill_strided) { for (int i = INDEX; i < n; i += STRIDE) out[i] = m; }
KERNEL(fill_chunks) { for (int i = threadIdx.x; i < m; i += blockDim.x) out[blockIdx.x * m + i] = 1; }
KERNEL(fill_plane)
{
    const int row = blockIdx.y * blockDim.y + threadIdx.y;
    if (INDEX < n && row < m)
        out[row * n + INDEX] = row;
}
KERNEL(fill_scattered) { for (int i = threadIdx.x; i < m; i += blockDim.x) out[blockIdx.x * 17 % 41 * m + i] = 1; }
KERNEL(fill_inside) { if (INDEX > 0 && INDEX < n - 1) out[INDEX] = m; }
KERNEL(number_threads)
{
    const unsigned block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
    const unsigned thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    unsigned lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    out[block * blockDim.x * blockDim.y * blockDim.z + thread] = 100 * gridDim.z + lane;
}
KERNEL(shared_size) { asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(out[0])); }
KERNEL(broadcast) { out[INDEX] = __shfl_sync(~0U, INDEX * 3, n); }
KERNEL(count_once) { atomicAdd(out, 1); }
KERNEL(count) { atomicAdd(out, 1); atomicAdd((float *)out + 2 + threadIdx.x, 1.0F); }

/* What cannot be known. Only out[0] is certain to be written. */
KERNEL(if_data) { if (in[0]) out[1] = 1; out[0] = 1; }
KERNEL(index_by_data) { out[1 + (in[0] & 7)] = 1; out[0] = 1; }
KERNEL(index_from_branch)
{
    int at = 1;
    if (in[0])
        at = atomicAdd(in + 1, 0) ? 2 : 3;
    out[at] = 1;
    out[0] = 1;
}
KERNEL(index_from_loop)
{
    int at = 1;
    while (in[at] && at < 9)
        at++;
    out[at] = 1;
    out[0] = 1;
}
KERNEL(exit_by_data) { out[0] = 1; if (in[0]) return; out[1] = 1; }
KERNEL(stack_by_data)
{
    int slots[32];
    for (int i = 0; i < 32; i++)
        slots[i] = 1;
    slots[in[0] & 31] = 2;
    out[slots[n]] = 1;
    out[0] = 1;
}
KERNEL(stack_in_branch)
{
    int slots[32];
    for (int i = 0; i < 32; i++)
        slots[i] = 1;
    for (int i = 0; i < in[0]; i++)
        slots[(m + i) & 31] = 2;
    out[slots[n]] = 1;
    out[0] = 1;
}
KERNEL(approximate) { if (__fdividef(1, (float)n) * (float)n == 1) out[1] = 1; out[0] = 1; }
KERNEL(by_vote) { if (__any_sync(~0U, INDEX == 40)) out[1] = 1; else out[2] = 1; out[0] = 1; }
__constant__ int setting = 1;
KERNEL(by_constant) { out[setting] = 1; out[0] = 1; }
__device__ int variable[4];
KERNEL(to_variable) { variable[n] = 1; out[0] = 1; }
__device__ __noinline__ void set(int *where) { *where = 1; }
KERNEL(to_shared_and_local)
{
    __shared__ int common[4];
    int own[4];
    set(common + n);
    set(own + n);
    set(out);
}

/* Each must get to its last store. */
KERNEL(after_clock) { for (const long long start = clock64(); clock64() - start < n;); out[0] = 1; }
KERNEL(after_timer)
{
    unsigned long long start, now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    while (now - start < (unsigned)n);
    out[0] = 1;
}
KERNEL(after_long_loop)
{
    unsigned x = m;
    for (int i = 0; i < n * 1000; i++)
        x = x * x + 1;
    in[0] = x;
    out[0] = 1;
}
KERNEL(after_long_sum)
{
    int sum = 0;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++)
            sum += in[(i + j) & 1023];
    in[1024] = sum;
    out[0] = 1;
}
KERNEL(after_assert) { assert(in[0] != 12345); if (in[1] == 12345) __trap(); out[0] = 1; }
KERNEL(after_printf) { if (in[0] == 12345) printf("%d\n", n); if (!n) printf("%s", ""); out[0] = 1; }

KERNEL(scale_and_add) { ((float *)out)[INDEX] = __int_as_float(m) == 0 ? 1 : ((float *)out)[INDEX] * __int_as_float(m); }
KERNEL(gather) { out[INDEX] = in[in[INDEX]]; }
KERNEL(gather_checked) { if ((unsigned)in[INDEX] < (unsigned)n) out[INDEX] = in[in[INDEX]]; }
KERNEL(copy) { out[INDEX] = in[INDEX]; }
KERNEL(copy_pairs) { ((int2 *)out)[INDEX] = ((int2 *)in)[INDEX]; }
KERNEL(by_active_lanes) { if (__activemask() == ~0U) out[1] = 1; else out[2] = 1; out[0] = 1; }
KERNEL(sum_up) { atomicAdd(out, in[INDEX]); }
KERNEL(sum_apart) { atomicAdd(out + INDEX, in[INDEX]); }
KERNEL(largest) { atomicMax(out, in[INDEX]); }
KERNEL(add_one) { out[INDEX] = in[INDEX] + 1; }
KERNEL(add_floats) { ((float *)out)[INDEX] = __expf(((float *)in)[INDEX]) * 2 + (float)n; }
KERNEL(add_halves) { ((__half *)out)[INDEX] = __hadd(((__half *)in)[INDEX], __float2half(1)); }
KERNEL(times) { out[INDEX] = in[INDEX] * m; }
KERNEL(masked) { out[INDEX] = (in[INDEX] & m) + 1; }
KERNEL(set_field) { out[INDEX] = (in[INDEX] & ~0xff0) | (n & 0xff0); }
KERNEL(chosen_by_clock) { out[INDEX] = clock() & 1 ? in[INDEX] + 1 : n; }
KERNEL(after_own_write) { in[n] = 5; out[0] = in[m] + 1; }
KERNEL(after_unknown_write) { in[clock() & 1] = 5; out[0] = in[m] + 1; }
KERNEL(after_barrier) { if (threadIdx.x == 1) in[0] = 5; __syncthreads(); out[INDEX] = in[0] + 1; }
KERNEL(after_warp_barrier) { if (threadIdx.x == 1) in[0] = 5; __syncwarp(); out[INDEX] = in[0] + 1; }
KERNEL(volatile_read) { out[0] = *(volatile int *)in + 1; }

KERNEL(poll) { while (*(volatile int *)in == 12345); out[0] = 1; }
KERNEL(poll_by_atomic) { while (atomicAdd(in, 0) == 12345); out[0] = 1; }
KERNEL(poll_for_block) { if (!threadIdx.x) while (*(volatile int *)in == 12345); __syncthreads(); out[INDEX] = 1; }
KERNEL(poll_with_fence) { while (*in == 12345) __threadfence(); out[0] = 1; }
KERNEL(read_after_poll) { if (!threadIdx.x) while (*(volatile int *)in == 12345); __syncthreads(); out[INDEX] = in[1]; }
KERNEL(read_then_wait)
{
    const int seen = *(volatile int *)in;
    for (const long long start = clock64(); clock64() - start < n;);
    out[0] = seen;
}
KERNEL(signal_by_store) { *(volatile int *)out = 1; }
KERNEL(signal_by_fence) { out[0] = 1; __threadfence_system(); }
KERNEL(signal_by_atomic) { atomicAdd_system(out, 1); }

KERNEL(dependent)
{
    out[0] = 1;
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;" ::: "memory");
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
    out[1] = 1;
}
KERNEL(copy_to_shared)
{
    __shared__ int4 staged[32];
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;\ncp.async.wait_all;"
                 :: "r"((unsigned)__cvta_generic_to_shared(staged + INDEX)), "l"(in + 4 * INDEX + 4), "r"(INDEX < n ? 16 : INDEX == n ? m : 0) : "memory");
#else
    staged[INDEX] = INDEX < n ? ((int4 *)in)[INDEX + 1] : int4{};
#endif
    __syncthreads();
    out[INDEX] = staged[31 - INDEX].x;
}
#if __CUDA_ARCH__ >= 900
struct alignas(16) tensor_map { unsigned words[32]; };
/* So that the map is aligned in the constant bank, wherever the parameters start there. */
struct padding { int words[__CUDA_ARCH__ == 900 ? 12 : 16]; };
__device__ unsigned stage_zeros(int *staged)
{
    for (int i = 0; i < 128; i++)
        staged[i] = 0;
    asm volatile("fence.proxy.async;" ::: "memory");
    return __cvta_generic_to_shared(staged);
}
#define FINISH_COPIES "cp.async.bulk.commit_group;\ncp.async.bulk.wait_group 0;"
extern "C" __global__ void store_box(padding, const __grid_constant__ tensor_map map, int x, int y)
{
    __shared__ alignas(128) int staged[128];
    asm volatile("cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%1, %2, %4}], [%3];\n" FINISH_COPIES
                 :: "l"(&map), "r"(x), "r"(y), "r"(stage_zeros(staged)), "r"(1) : "memory");
}
KERNEL(store_range)
{
    __shared__ alignas(128) int staged[128];
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;\n" FINISH_COPIES
                 :: "l"(out + 4), "r"(stage_zeros(staged)), "r"(n) : "memory");
}
extern "C" __global__ void __cluster_dims__(3, 2, 1) in_clusters(int *out)
{
    const int block = blockIdx.x + gridDim.x * blockIdx.y;
    out[2 * block] = __clusterRelativeBlockRank();
    out[2 * block + 1] = __clusterIdx().x + 10 * __clusterGridDimInClusters().x + 100 * __clusterSizeInBlocks();
}
#endif
/* clang-format on */
#endif
