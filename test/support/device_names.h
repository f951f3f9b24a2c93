/* What nvcc supplies, declared so that clang-tidy can read a .cu file as C++. */
#include <cuda_runtime.h>
#include <device_launch_parameters.h>

#define THRUST_DEVICE_SYSTEM THRUST_DEVICE_SYSTEM_CPP
#define __launch_bounds__(threads) // NOLINT(bugprone-reserved-identifier)
void __syncthreads();              // NOLINT(bugprone-reserved-identifier)
void __trap();                     // NOLINT(bugprone-reserved-identifier)
void __threadfence_system();       // NOLINT(bugprone-reserved-identifier)
long long clock64();
void configure_launch(dim3 grid, dim3 block, size_t shared = 0, cudaStream_t stream = nullptr);
template <class Symbol>
cudaError_t cudaMemcpyToSymbol(const Symbol &symbol, const void *from, size_t size);
template <class Kernel>
cudaError_t cudaFuncSetAttribute(Kernel *kernel, cudaFuncAttribute attribute, int value);
int atomicAdd(int *address, int value);
unsigned atomicOr(unsigned *address, unsigned value);
unsigned atomicAnd(unsigned *address, unsigned value);
float atomicAdd(float *address, float value);
template <class Value>
Value tex1Dfetch(cudaTextureObject_t texture, int index);
