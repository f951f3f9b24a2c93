/* What nvcc supplies, declared so that clang-tidy can read a .cu file as C++. */
#include <cuda_runtime.h>
#include <device_launch_parameters.h>

#define __launch_bounds__(threads) // NOLINT(bugprone-reserved-identifier)
void __syncthreads();              // NOLINT(bugprone-reserved-identifier)
void __trap();                     // NOLINT(bugprone-reserved-identifier)
long long clock64();
