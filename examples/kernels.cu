#include "kernels.h"

#include <cucheck.h>

constexpr int tile = 32;

// Each block computes one tile of c, and brings tiles of a and b through shared memory.
static __global__ void tiled_kernel(const float *a, const float *b, float *c, int n)
{
    __shared__ float a_tile[tile][tile];
    __shared__ float b_tile[tile][tile];
    const int x = static_cast<int>(threadIdx.x);
    const int y = static_cast<int>(threadIdx.y);
    const int row = static_cast<int>(blockIdx.y) * tile + y;
    const int column = static_cast<int>(blockIdx.x) * tile + x;

    float sum = 0;
    for (int start = 0; start < n; start += tile) {
        a_tile[y][x] = row < n && start + x < n ? a[row * n + start + x] : 0;
        b_tile[y][x] = column < n && start + y < n ? b[(start + y) * n + column] : 0;
        __syncthreads();
        for (int k = 0; k < tile; k++)
            sum += a_tile[y][k] * b_tile[k][x];
        __syncthreads();
    }
    if (row < n && column < n)
        c[row * n + column] = sum;
}

void multiply_tiled(const float *a, const float *b, float *c, int n)
{
    const auto tiles = static_cast<unsigned>((n + tile - 1) / tile);
    CUCHECK_LAUNCH(tiled_kernel<<<dim3(tiles, tiles), dim3(tile, tile)>>>(a, b, c, n));
}

static __global__ void spectra_kernel(cuComplex *signal, const cuComplex *filter, int count,
                                      float scale)
{
    const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
    if (i < count)
        signal[i] = cuCmulf(cuCmulf(signal[i], filter[i]), make_cuComplex(scale, 0));
}

void multiply_spectra(cuComplex *signal, const cuComplex *filter, int count, float scale)
{
    const auto blocks = static_cast<unsigned>((count + 255) / 256);
    CUCHECK_LAUNCH(spectra_kernel<<<blocks, 256>>>(signal, filter, count, scale));
}
