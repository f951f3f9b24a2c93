// A library whose constructor waits for a kernel that faults.
#include <unistd.h>

static __global__ void load(int *values)
{
    values[0] = values[1]; // NOLINT(clang-analyzer-core.NullDereference): the fault
}

static const struct early {
    early()
    {
        load<<<1, 1>>>(nullptr);
        _exit(cudaDeviceSynchronize() == cudaErrorIllegalAddress ? 9 : 0);
    }
} object;
