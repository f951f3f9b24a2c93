/* refused CASE: calls that a stand-in for the runtime refuses. With -DRUNTIME, this is that. */
#include <cuda_runtime_api.h>
#include <cufft.h>

#include <string.h>

#ifdef RUNTIME
// NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter,readability-inconsistent-declaration-parameter-name)
cudaError_t cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                         size_t width, size_t height, enum cudaMemcpyKind kind)
{
    if (height > 1 && (to_pitch < width || from_pitch < width))
        return cudaErrorInvalidPitchValue;
    return to ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *from, size_t count, size_t offset,
                               enum cudaMemcpyKind kind)
{
    return cudaErrorInvalidValue;
}

cudaError_t cudaGetSymbolSize(size_t *size, const void *symbol)
{
    *size = 4;
    return cudaSuccess;
}

cudaError_t cudaFree(void *memory)
{
    return cudaErrorInvalidValue;
}

cufftResult cufftExecR2C(cufftHandle plan, cufftReal *in, cufftComplex *out)
{
    return plan ? CUFFT_INVALID_VALUE : CUFFT_INVALID_PLAN;
}

cudaError_t cudaPeekAtLastError(void)
{
    return cudaSuccess;
}

cudaError_t cudaGetLastError(void)
{
    return cudaSuccess;
}
// NOLINTEND(misc-unused-parameters,readability-non-const-parameter,readability-inconsistent-declaration-parameter-name)
#else
#include "support/cases.h"

#include <cucheck.h>

static _Alignas(8) float data[8];
static const enum cudaMemcpyKind kind = cudaMemcpyDefault;

static cudaError_t copy_too_much(void)
{
    return cudaMemcpyToSymbol(data, data, 40, 0, kind);
}

/* clang-format off */
#define CASES(X) \
    X(healthy, CUCHECK(cudaMemcpy2D(data, 8, data, 8, 8, 2, kind))) \
    X(source_pitch, CUCHECK(cudaMemcpy2D(data, 64, data, 16, 64, 2, kind))) \
    X(one_row_to_null, CUCHECK(cudaMemcpy2D(NULL, 0, data, 0, 64, 1, kind))) \
    X(past_symbol, CUCHECK(cudaMemcpyToSymbol(data, data, 4, (size_t)-2, kind))) \
    X(symbol_from_null, CUCHECK(cudaMemcpyToSymbol(data, NULL, 4, 0, kind))) \
    X(behind_a_function, CUCHECK(copy_too_much())) \
    X(after_another_call, copy_too_much(); CUCHECK(cudaFree(data))) \
    X(odd_input, CUCHECK(cufftExecR2C(1, data + 1, (cufftComplex *)data))) \
    X(odd_input_and_no_plan, CUCHECK(cufftExecR2C(0, data + 1, (cufftComplex *)data)))
/* clang-format on */
CASES(DEFINE_CASE)

int main(int argc, char **argv)
{
    static const struct named_case cases[] = {CASES(LIST_CASE)};
    for (size_t i = 0; argc == 2 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(argv[1], cases[i].name) == 0) {
            cases[i].run();
            return 0;
        }
    }
    return 2;
}
#endif
