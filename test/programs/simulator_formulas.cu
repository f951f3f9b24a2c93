/* A kernel for each formula. Inputs from the arguments bring the uniform datapath into play. */
#ifdef __NVCC__ /* only it knows their intrinsics */
#include <cuda_fp16.h>

#include "simulator_formulas.h"

#define DEFINE_KERNEL(name, expression)                                                        \
    extern "C" __global__ void with_##name(u64 *out, const u64 *__restrict__ in, u64 a, u64 b, \
                                           u64 c)                                              \
    {                                                                                          \
        const u32 at = blockIdx.x * blockDim.x + threadIdx.x;                                  \
        const u64 uniform = formula_##name(a + blockIdx.x, b, c);                              \
        const u64 own = formula_##name(in[3 * at], in[3 * at + 1], in[3 * at + 2]);            \
        out[4 * at + (own & 1)] = own;                                                         \
        out[4 * at + 2 + (uniform & 1)] = uniform;                                             \
    }
FORMULAS(DEFINE_KERNEL)
#endif
