/* Convolution by FFT, verified against the direct sum. */
#include "kernels.h"

#include <cucheck.h>
#include <cuda_runtime_api.h>
#include <cufft.h>

#include <math.h>
#include <stdlib.h>

/* The padding keeps the transform's circular convolution from wrapping around. */
enum { SIGNAL = 4000, FILTER = 61, PADDED = 4096 };

static cufftComplex signal[PADDED], filter[PADDED], result[PADDED];

static cufftComplex *spectrum_of(const cufftComplex *values, cufftHandle plan)
{
    cufftComplex *spectrum = NULL;
    CUCHECK(cudaMalloc((void **)&spectrum, sizeof result));
    CUCHECK(cudaMemcpy(spectrum, values, sizeof result, cudaMemcpyHostToDevice));
    CUCHECK(cufftExecC2C(plan, spectrum, spectrum, CUFFT_FORWARD));
    return spectrum;
}

static void convolve_on_gpu(void)
{
    cufftHandle plan;
    CUCHECK(cufftPlan1d(&plan, PADDED, CUFFT_C2C, 1));
    cufftComplex *const product = spectrum_of(signal, plan);
    cufftComplex *const response = spectrum_of(filter, plan);
    multiply_spectra(product, response, PADDED, 1.0F / PADDED);
    CUCHECK(cufftExecC2C(plan, product, product, CUFFT_INVERSE));
    CUCHECK(cudaMemcpy(result, product, sizeof result, cudaMemcpyDeviceToHost));
    CUCHECK(cudaFree(product));
    CUCHECK(cudaFree(response));
    CUCHECK(cufftDestroy(plan));
}

static double relative_error(void)
{
    double difference = 0;
    double size = 0;
    for (int i = 0; i < PADDED; i++) {
        cuDoubleComplex sum = {0, 0};
        for (int k = 0; k < FILTER && k <= i; k++)
            sum = cuCfma(cuComplexFloatToDouble(signal[i - k]), cuComplexFloatToDouble(filter[k]),
                         sum);
        difference += pow(cuCabs(cuCsub(cuComplexFloatToDouble(result[i]), sum)), 2);
        size += pow(cuCabs(sum), 2);
    }
    return sqrt(difference / size);
}

int main(void)
{
    for (int i = 0; i < SIGNAL; i++)
        signal[i] = make_cuComplex(sinf((float)(i * i)), cosf(0.1F * (float)i));
    for (int i = 0; i < FILTER; i++)
        filter[i] = make_cuComplex(expf(-0.05F * (float)i), sinf((float)i));
    convolve_on_gpu();

    const double error = relative_error();
    printf("simpleCUFFT: %d samples, %d taps, relative error %.1e, %s\n", SIGNAL, FILTER, error,
           error < 1e-5 ? "verified" : "WRONG");
    return error < 1e-5 ? EXIT_SUCCESS : EXIT_FAILURE;
}
