// Kernels that fault. A comment names each faulting line, for faults.sh to find.
#include <cassert>
#include <cstring>

template <class Value>
__device__ __forceinline__ void put(Value *where, Value value)
{
    *where = value; // line: inlined
}

template <class Value>
__device__ __forceinline__ void put_at(Value *values, long index)
{
    put(values + index, Value{3}); // line: inlined_caller
}

__global__ void healthy(int *values, long index)
{
    put_at(values, index % 2);
    put(values + 2, 9);
}

template <class Value>
__global__ void nested(Value *values, long index)
{
    if (blockIdx.x == 1 && threadIdx.x == 35)
        put_at(values, index); // line: inlined_kernel
    __syncthreads();
    values[1] = values[2];
}

__global__ void global_read(int *values, long index)
{
    const int value = values[index]; // line: global_read
    values[0] = value;
}

// The warp has ended by the time that its store faults.
__global__ void last_store(int *values, long index)
{
    values[index] = 1; // line: last_store
}

__global__ void shared_write(int *values, long index)
{
    __shared__ volatile int tile[32];
    tile[index >> 16] = 1; // line: shared_write
    __syncthreads();
    values[0] = tile[1]; // NOLINT(clang-analyzer-core.uninitialized.Assign): never reached
}

__global__ void misaligned(int *values, long index)
{
    const char *const odd = reinterpret_cast<char *>(values) + (index >> 36);
    const int value = *reinterpret_cast<const int *>(odd); // line: misaligned
    values[0] = value;
}

__global__ void asserts(int *values, long index)
{
    assert(blockIdx.x != 1 || threadIdx.x != 35 || index == 0); // line: asserts
    values[0] = 1;
}

__global__ void traps(int *values, long index)
{
    if (blockIdx.x == 1 && threadIdx.x == 35 && index)
        __trap(); // line: traps
    values[0] = 1;
}

extern "C" void launch_kernel(const char *name, int *values, cudaStream_t stream)
{
    const long far_away = 1L << 36;
#define LAUNCH_IF_NAMED(kernel)     \
    if (strcmp(name, #kernel) == 0) \
    kernel<<<2, 64, 0, stream>>>(values, far_away)
    LAUNCH_IF_NAMED(healthy);
    LAUNCH_IF_NAMED(nested);
    LAUNCH_IF_NAMED(global_read);
    LAUNCH_IF_NAMED(last_store);
    LAUNCH_IF_NAMED(shared_write);
    LAUNCH_IF_NAMED(misaligned);
    LAUNCH_IF_NAMED(asserts);
    LAUNCH_IF_NAMED(traps);
}
