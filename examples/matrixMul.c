/* A tiled matrix product beside cuBLAS's, both verified against the CPU and measured. */
#include "kernels.h"

#include <cublas_v2.h>
#include <cucheck.h>
#include <cuda_runtime_api.h>

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

enum { N = 1000 }; /* not a multiple of the tile, so that the edges are tested */

static float a[N][N], b[N][N], c[N][N];
static double expected[N][N];

struct product {
    float *a, *b, *c; /* on the GPU */
    cublasHandle_t cublas;
};

static void run_tiled(void *data)
{
    const struct product *const product = data;
    multiply_tiled(product->a, product->b, product->c, N);
}

static void run_cublas(void *data)
{
    const struct product *const product = data;
    const float one = 1;
    const float zero = 0;
    /* cuBLAS is column-major, so the operands change places. */
    CUCHECK(cublasSgemm(product->cublas, CUBLAS_OP_N, CUBLAS_OP_N, N, N, N, &one, product->b, N,
                        product->a, N, &zero, product->c, N));
}

static void prepare_on_host(void)
{
    for (int i = 0; i < N; i++) {
        for (int j = 0; j < N; j++) {
            a[i][j] = sinf((float)(i * j + 3 * i));
            b[i][j] = cosf((float)(i * j + 7 * j));
        }
    }
    for (int i = 0; i < N; i++)
        for (int k = 0; k < N; k++)
            for (int j = 0; j < N; j++)
                expected[i][j] += (double)a[i][k] * b[k][j];
}

static double relative_error(void)
{
    double difference = 0;
    double size = 0;
    for (int i = 0; i < N; i++) {
        for (int j = 0; j < N; j++) {
            difference += pow(c[i][j] - expected[i][j], 2);
            size += pow(expected[i][j], 2);
        }
    }
    return sqrt(difference / size);
}

static bool measure_and_verify(const char *name, void (*work)(void *), struct product *product)
{
    const cucheck_measure_options options = {.operations = 2.0 * N * N * N};
    cucheck_measure_result result;
    CUCHECK(cudaMemset(product->c, 0xff, sizeof c)); /* NaN, wherever nothing is written */
    CUCHECK(cucheck_measure(work, product, NULL, &options, &result));
    CUCHECK(cudaMemcpy(c, product->c, sizeof c, cudaMemcpyDeviceToHost));

    const double error = relative_error();
    printf("%-6s %8.0f GFLOP/s, %7.1f us, relative error %.1e\n", name,
           result.operations_per_s / 1e9, result.median_ms * 1e3, error);
    return error < 1e-5;
}

int main(void)
{
    struct product product;
    CUCHECK(cudaMalloc((void **)&product.a, sizeof a));
    CUCHECK(cudaMalloc((void **)&product.b, sizeof b));
    CUCHECK(cudaMalloc((void **)&product.c, sizeof c));
    CUCHECK(cublasCreate(&product.cublas));
    prepare_on_host();
    CUCHECK(cudaMemcpy(product.a, a, sizeof a, cudaMemcpyHostToDevice));
    CUCHECK(cudaMemcpy(product.b, b, sizeof b, cudaMemcpyHostToDevice));

    const bool tiled_right = measure_and_verify("tiled", run_tiled, &product);
    const bool right = measure_and_verify("cuBLAS", run_cublas, &product) && tiled_right;

    CUCHECK(cublasDestroy(product.cublas));
    CUCHECK(cudaFree(product.a));
    CUCHECK(cudaFree(product.b));
    CUCHECK(cudaFree(product.c));
    printf("matrixMul: %d x %d, %s\n", N, N, right ? "verified" : "WRONG");
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
