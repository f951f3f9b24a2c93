/* Timing a cuRAND fill and a cuBLAS product: as they run in a loop, and then as a benchmark. */
#include <cublas_v2.h>
#include <cucheck.h>
#include <cuda_runtime_api.h>
#include <curand.h>

#include <math.h>
#include <stdlib.h>

enum { N = 2048, ROUNDS = 20 };

struct job {
    float *matrix, *square; /* on the GPU */
    cudaStream_t stream;
    curandGenerator_t random;
    cublasHandle_t cublas;
};

static void fill(void *data)
{
    const struct job *const job = data;
    CUCHECK(curandGenerateUniform(job->random, job->matrix, (size_t)N * N));
}

static void multiply(void *data)
{
    const struct job *const job = data;
    const float one = 1;
    const float zero = 0;
    CUCHECK(cublasSgemm(job->cublas, CUBLAS_OP_N, CUBLAS_OP_N, N, N, N, &one, job->matrix, N,
                        job->matrix, N, &zero, job->square, N));
}

/* The timer is released when this function returns. No lap waits for the GPU. */
static void time_in_a_loop(const char *name, void (*work)(void *), struct job *job)
{
    CUCHECK_SCOPED_TIMER(timer, name);
    for (int round = 0; round < ROUNDS; round++) {
        CUCHECK(cucheck_timer_start(timer, job->stream));
        work(job);
        CUCHECK(cucheck_timer_stop(timer));
    }
    cucheck_laps laps;
    CUCHECK(cucheck_timer_laps(timer, &laps));
    printf("%s: %llu laps, %.3f ms in all, from %.3f to %.3f ms\n", name, laps.count, laps.total_ms,
           laps.min_ms, laps.max_ms);
}

static void benchmark(const char *name, void (*work)(void *), struct job *job,
                      const cucheck_measure_options *options)
{
    cucheck_measure_result result;
    CUCHECK(cucheck_measure(work, job, job->stream, options, &result));
    cucheck_measure_print(stdout, name, &result);
}

/* Checks that the fill is uniform on (0, 1], and the product's diagonal against the CPU. */
static int is_right(const struct job *job)
{
    static float matrix[N][N];
    static float square[N][N];
    CUCHECK(cudaMemcpy(matrix, job->matrix, sizeof matrix, cudaMemcpyDeviceToHost));
    CUCHECK(cudaMemcpy(square, job->square, sizeof square, cudaMemcpyDeviceToHost));
    double mean = 0;
    for (int i = 0; i < N; i++) {
        double expected = 0;
        for (int k = 0; k < N; k++) {
            expected += (double)matrix[i][k] * matrix[k][i];
            mean += (double)matrix[i][k] / N / N;
        }
        if (!(fabs(square[i][i] - expected) < 1e-4 * expected))
            return 0;
    }
    return fabs(mean - 0.5) < 0.01;
}

int main(void)
{
    const size_t bytes = sizeof(float) * N * N;
    struct job job;
    CUCHECK(cudaMalloc((void **)&job.matrix, bytes));
    CUCHECK(cudaMalloc((void **)&job.square, bytes));
    CUCHECK(cudaStreamCreate(&job.stream));
    CUCHECK(curandCreateGenerator(&job.random, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    CUCHECK(curandSetStream(job.random, job.stream));
    CUCHECK(cublasCreate(&job.cublas));
    CUCHECK(cublasSetStream(job.cublas, job.stream));

    time_in_a_loop("fill", fill, &job);
    time_in_a_loop("multiply", multiply, &job);
    benchmark("fill", fill, &job, &(cucheck_measure_options){.bytes = (double)bytes});
    benchmark("multiply", multiply, &job,
              &(cucheck_measure_options){.operations = 2.0 * N * N * N});
    const int right = is_right(&job);

    CUCHECK(cublasDestroy(job.cublas));
    CUCHECK(curandDestroyGenerator(job.random));
    CUCHECK(cudaStreamDestroy(job.stream));
    CUCHECK(cudaFree(job.matrix));
    CUCHECK(cudaFree(job.square));
    printf("gpuTimer: %s\n", right ? "verified" : "WRONG");
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
