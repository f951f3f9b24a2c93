// A healthy program that is all launches, the worst case for a fault finder. Prints the ns for each
// in its fastest batch: what else the machine does only ever adds time.
#include "bench.h"

static __global__ void empty() {}

int main(int argc, char **argv)
{
    const int count = 1000;
    std::vector<double> samples(argc > 1 ? strtoul(argv[1], nullptr, 10) : 101);
    for (double &ns : samples) {
        const double start = now_ns();
        for (int i = 0; i < count; i++)
            empty<<<1, 1>>>();
        if (cudaDeviceSynchronize() != cudaSuccess)
            return 1;
        ns = (now_ns() - start) / count;
    }
    printf("%.0f\n", *std::min_element(samples.begin(), samples.end()));
}
