/* The examples' kernels, behind C functions. Each queues its work in the default stream. */
#ifndef KERNELS_H
#define KERNELS_H

#include <cuComplex.h>

#ifdef __cplusplus
extern "C" {
#endif

/* c = a * b, for row-major n by n matrices. */
void multiply_tiled(const float *a, const float *b, float *c, int n);

/* signal[i] *= filter[i] * scale */
void multiply_spectra(cuComplex *signal, const cuComplex *filter, int count, float scale);

#ifdef __cplusplus
}
#endif

#endif
