/* The kernels of accesses.c. The fake driver gives each four parameters of 8 bytes. */
#include <climits>

// NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter)

#define KERNEL(name) extern "C" __global__ void name(int *to, int *from, long first, long end)

static __device__ long own_index(long first)
{
    return first + static_cast<long>(blockIdx.x) * blockDim.x + threadIdx.x;
}

KERNEL(number)
{
    const long i = own_index(first);
    if (i < end)
        to[i] = static_cast<int>(i + end);
}

KERNEL(number_every_other)
{
    const long i = 2 * own_index(0) + first;
    if (i < end)
        to[i] = static_cast<int>(i + first);
}

KERNEL(add_one)
{
    const long i = own_index(first);
    if (i < end)
        to[i] = from[i] + 1;
}

KERNEL(count_up)
{
    atomicAdd(to, 1);
}

KERNEL(sum_up)
{
    int sum = 0;
    for (long i = own_index(first); i < end; i += static_cast<long>(gridDim.x) * blockDim.x)
        sum += from[i];
    atomicAdd(to, sum);
}

KERNEL(clear_and_sum_up)
{
    if (own_index(0) == 0)
        *to = 0;
    atomicAdd(to, from[own_index(first)]);
}

__device__ int table[256];

KERNEL(set_table)
{
    table[own_index(first)] = static_cast<int>(own_index(end));
}

KERNEL(read_table)
{
    to[own_index(0)] = table[own_index(first)];
}

KERNEL(keep_larger)
{
    const long i = own_index(first);
    if (to[i] > from[i])
        from[i] = to[i];
}

KERNEL(gather)
{
    const long i = own_index(first);
    if (i < end)
        to[i] = to[end + from[i]];
}

/* The table has 256 entries, so any index is safe. */
KERNEL(look_up)
{
    const long i = own_index(first);
    if (i < end)
        to[i] = to[end + (from[i] & 255)];
}

/* It loads a slot's value before it knows whether the slot is in use. */
KERNEL(value_or_none)
{
    const long i = own_index(0);
    const int value = static_cast<volatile int *>(from)[i];
    to[i] = i < end ? value : INT_MAX;
}

/* For one block. */
static __device__ void number_and_set(int *to, volatile int *flag, long value)
{
    to[threadIdx.x] = static_cast<int>(threadIdx.x);
    __threadfence_system();
    __syncthreads();
    if (threadIdx.x == 0)
        *flag = static_cast<int>(value);
}

KERNEL(number_and_signal)
{
    number_and_set(to, from, first);
}

KERNEL(number_and_signal_indirectly)
{
    number_and_set(to, *reinterpret_cast<int **>(from), first);
}

KERNEL(await_flag)
{
    while (!*static_cast<volatile int *>(from))
        continue;
}

// NOLINTEND(misc-unused-parameters,readability-non-const-parameter)
