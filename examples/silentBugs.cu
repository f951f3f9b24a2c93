// Two bugs that return no error. Unwatched, the first prints a wrong number, and the second never
// ends.
//
//     cucheck run --guard ./silentBugs overrun
//     cucheck run --hang 2 ./silentBugs hang
#include <cucheck.h>

#include <cstring>

static const int count = 1024;

static __global__ void fill(float *values, float value)
{
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i <= count) // the bug: it should be <
        values[i] = value;
}

static __global__ void add_up(const float *values, float *sum)
{
    __shared__ volatile bool is_cleared;
    is_cleared = false;
    __syncthreads();
    if (threadIdx.x < 32) {
        *sum = 0;
        __syncthreads(); // the bug: only one warp comes here
        is_cleared = true;
    }
    while (!is_cleared) {
    }
    atomicAdd(sum, values[threadIdx.x]);
}

int main(int argc, char **argv)
{
    float *ones = nullptr;
    float *zeros = nullptr;
    float first = 0;
    CUCHECK(cudaMalloc(&ones, count * sizeof(float)));
    CUCHECK(cudaMalloc(&zeros, count * sizeof(float)));
    if (argc > 1 && strcmp(argv[1], "hang") == 0) {
        CUCHECK_LAUNCH(add_up<<<1, 128>>>(ones, zeros));
    } else {
        CUCHECK(cudaMemset(zeros, 0, count * sizeof(float)));
        CUCHECK_LAUNCH(fill<<<5, 256>>>(ones, 1));
    }
    CUCHECK(cudaMemcpy(&first, zeros, sizeof first, cudaMemcpyDeviceToHost));
    printf("%g, which should be 0\n", first);
    CUCHECK(cudaFree(ones));
    CUCHECK(cudaFree(zeros));
}
