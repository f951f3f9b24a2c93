// A healthy program that is all launches, the worst case for a fault finder. For each line on
// stdin, it runs a batch and prints the ns for one launch, so that several such processes can take
// turns.
#include "bench.h"

static __global__ void empty() {}

static bool launch(int count)
{
    for (int i = 0; i < count; i++)
        empty<<<1, 1>>>();
    return cudaDeviceSynchronize() == cudaSuccess;
}

int main()
{
    const int count = 500;
    // The first few bring this process back onto the GPU.
    while (getchar() != EOF && launch(50)) {
        const double start = now_ns();
        if (!launch(count))
            return 1;
        printf("%.0f\n", (now_ns() - start) / count);
        fflush(stdout);
    }
}
