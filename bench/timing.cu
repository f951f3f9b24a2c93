// cucheck_measure and the classic event pair, beside the durations that CUPTI records.
#include "bench.h"

#include <cucheck.h>
#include <cupti.h>

static __global__ void spin(long long cycles)
{
    const long long start = clock64();
    while (clock64() - start < cycles) {
    }
}

static void launch(void *cycles)
{
    spin<<<1, 1>>>(*static_cast<long long *>(cycles));
}

static double event_pair_us(long long cycles)
{
    std::vector<double> samples(201);
    CUCHECK_SCOPED_TIMER(timer, nullptr);
    for (double &ms : samples) {
        CUCHECK(cucheck_timer_start(timer, nullptr));
        launch(&cycles);
        CUCHECK(cucheck_timer_stop(timer));
        CUCHECK(cucheck_timer_read(timer, &ms));
    }
    return median(samples) * 1e3;
}

static std::vector<double> recorded_us;

static void give_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *size = 1 << 20;
    *buffer = static_cast<uint8_t *>(malloc(*size));
    *most_records = 0;
}

static void take_buffer(CUcontext, uint32_t, uint8_t *buffer, size_t, size_t used)
{
    for (CUpti_Activity *record = nullptr;
         cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS;) {
        const auto *const kernel = reinterpret_cast<CUpti_ActivityKernel9 *>(record);
        recorded_us.push_back(static_cast<double>(kernel->end - kernel->start) / 1e3);
    }
    free(buffer);
}

static double cupti_us(long long cycles)
{
    recorded_us.clear();
    for (int i = 0; i < 201; i++)
        launch(&cycles);
    CUCHECK(cudaDeviceSynchronize());
    cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    return recorded_us.empty() ? 0 : median(recorded_us);
}

int main()
{
    int khz = 0;
    CUCHECK(cudaDeviceGetAttribute(&khz, cudaDevAttrClockRate, 0));
    struct {
        long long cycles;
        cucheck_measure_result measured;
        double pair_us;
    } kernels[] = {{khz / 100, {}, 0}, {khz / 10, {}, 0}};
    for (auto &kernel : kernels) {
        CUCHECK(cucheck_measure(launch, &kernel.cycles, nullptr, nullptr, &kernel.measured));
        kernel.pair_us = event_pair_us(kernel.cycles);
    }

    // Last, because tracing slows every launch.
    cuptiActivityRegisterCallbacks(give_buffer, take_buffer);
    cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    printf("A kernel's duration, in us\n  %10s %16s %12s %12s\n", "CUPTI", "cucheck_measure",
           "p10 to p90", "event pair");
    for (const auto &kernel : kernels)
        printf("  %10.2f %16.2f %12.3f %12.2f\n", cupti_us(kernel.cycles),
               kernel.measured.median_ms * 1e3,
               (kernel.measured.p90_ms - kernel.measured.p10_ms) * 1e3, kernel.pair_us);
}
