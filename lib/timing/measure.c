#include "os/clock.h"
#include "timing/gate.h"
#include "timing/laps.h"
#include "timing/sized.h"
#include "timing/statistics.h"

#include <cucheck/measure.h>

#include <math.h>
#include <stdlib.h>

enum { MIN_SAMPLES = 30, MAX_SAMPLES = 20000, GAP_SAMPLES = 15, MAX_BATCH = 8 };

static const double clock_step_ms = 32e-6; /* events resolve no finer */

struct bench {
    const struct own_call *call;
    void (*work)(void *data);
    void *data;
    cucheck_measure_options options;
    struct place place;
    struct lap lap;
    struct gate gate;
    bool gated;
    double patience_ms; /* how long queueing a batch may take before it counts as blocked */
    double gap_ms;      /* the GPU's pause between any two commands of a stream */
    int batch;
    CUdeviceptr eviction_buffer;
    size_t eviction_size;
    double *samples;
};

/* A cleanup function, because the work may throw. */
static void tear_down(struct bench *bench)
{
    if (!bench->samples) /* the first thing that set_up makes */
        return;
    free(bench->samples);
    SCOPED_CONTEXT(&bench->place.context);
    gate_remove(&bench->gate);
    lap_release(&bench->lap);
    if (bench->eviction_buffer)
        bench->place.context.driver->memory_free(bench->eviction_buffer);
}

static cucheck_status allocate_eviction_buffer(struct bench *bench)
{
    const struct driver *const driver = bench->place.context.driver;
    int device = 0;
    int cache_size = 0;
    driver->context_device(&device);
    driver->device_attribute(&cache_size, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, device);
    bench->eviction_size = 2 * (size_t)cache_size;
    const struct failed_call allocation = {
        .code = (int)driver->memory_allocate(&bench->eviction_buffer, bench->eviction_size),
        .function = "cuMemAlloc",
        .argument_count = 2,
        .arguments = {{ARGUMENT_POINTER, (uintptr_t)&bench->eviction_buffer},
                      {ARGUMENT_SIZE, bench->eviction_size}}};
    return allocation.code == 0
               ? CUCHECK_OK
               : fail_driver_call(bench->call, &allocation, "allocating to empty the cache");
}

static cucheck_status set_up(struct bench *bench)
{
    const struct context *const context = &bench->place.context;
    SCOPED_CONTEXT(context);
    bench->samples = malloc(MAX_SAMPLES * sizeof *bench->samples);
    if (!bench->samples)
        return fail_own_call(bench->call, CUCHECK_ERROR_SYSTEM,
                             "there is no memory for the samples");
    const CUresult status = mark_prepare(&bench->lap.stop, context);
    if (status == 0 && bench->options.cold_cache)
        return allocate_eviction_buffer(bench);
    return driver_result(bench->call, status, "allocating for the measurement");
}

/* Times `runs` runs of the work together. Clears `gated` if the gate could not stay shut. */
static cucheck_status time_runs(struct bench *bench, int runs, double *ms)
{
    const struct place *const place = &bench->place;
    CUresult status = 0;
    if (bench->eviction_buffer && runs)
        status = place->context.driver->memory_set(bench->eviction_buffer, 0, bench->eviction_size,
                                                   place->stream);
    const bool use_gate = bench->gated;
    if (use_gate)
        bench->gated = gate_shut(&bench->gate, bench->patience_ms);
    if (status == 0)
        status = mark_record(&bench->lap.start, place, 0);
    for (int i = 0; status == 0 && i < runs; i++)
        bench->work(bench->data);
    if (status == 0)
        status = mark_record(&bench->lap.stop, place, 0);
    if (use_gate && !gate_open(&bench->gate))
        bench->gated = false;
    if (status == 0)
        status = marks_elapsed(&bench->lap.start, &bench->lap.stop, true, ms);
    if (status != 0)
        return driver_result(bench->call, status, "running the work");

    /* A launch that was refused takes no time, and would pass for a fast one. */
    const int refused = bench->call->site->runtime_(CUCHECK_PEEK_);
    return refused > 0 ? fail_cuda_call(bench->call, CUCHECK_LIB_CUDA, refused,
                                        "running the work, or was left by an earlier call")
                       : CUCHECK_OK;
}

/* Ungated, since a kernel's first launch loads it, which synchronises. Also sizes the batch. */
static cucheck_status warm_up(struct bench *bench)
{
    double ms = 0;
    cucheck_status status = time_runs(bench, 1, &ms);
    const double end = monotonic_ms() + bench->options.budget_ms / 20;
    while (status == CUCHECK_OK && monotonic_ms() + ms < end)
        status = time_runs(bench, 1, &ms);

    /* A batch averages out the clock's steps. At a millisecond it cannot overfill the queue. */
    bench->batch = 1;
    while (!bench->options.cold_cache && bench->batch < MAX_BATCH && 2 * bench->batch * ms < 1)
        bench->batch *= 2;
    bench->patience_ms = 100 + 2 * ms;
    return status;
}

static cucheck_status calibrate(struct bench *bench)
{
    {
        SCOPED_CONTEXT(&bench->place.context);
        bench->gated = gate_build(&bench->gate, &bench->place);
    }
    double gaps[GAP_SAMPLES] = {0};
    cucheck_status status = CUCHECK_OK;
    for (size_t i = 0; status == CUCHECK_OK && i < GAP_SAMPLES; i++)
        status = time_runs(bench, 0, &gaps[i]);
    sort_samples(gaps, GAP_SAMPLES);
    bench->gap_ms = quantile(gaps, GAP_SAMPLES, 0.5);
    return status;
}

static bool has_settled(const struct bench *bench, size_t count)
{
    sort_samples(bench->samples, count);
    const double uncertainty = median_uncertainty(bench->samples, count);
    return count >= MIN_SAMPLES &&
           (uncertainty <= bench->options.target_noise * quantile(bench->samples, count, 0.5) ||
            uncertainty <= clock_step_ms);
}

static void summarise(const struct bench *bench, size_t count, cucheck_measure_result *result)
{
    const bool settled = has_settled(bench, count);
    const double median = quantile(bench->samples, count, 0.5);
    const double p10 = quantile(bench->samples, count, 0.1);
    const double p90 = quantile(bench->samples, count, 0.9);
    const double per_second = median > 0 ? 1e3 / median : 0;
    *result = (cucheck_measure_result){.median_ms = median,
                                       .min_ms = bench->samples[0],
                                       .p10_ms = p10,
                                       .p90_ms = p90,
                                       .noise = median > 0 ? (p90 - p10) / median : 0,
                                       .bytes_per_s = bench->options.bytes * per_second,
                                       .operations_per_s = bench->options.operations * per_second,
                                       .samples = (int)count,
                                       .batch = bench->batch,
                                       .gated = bench->gated,
                                       .settled = settled};
}

static cucheck_status sample(struct bench *bench, cucheck_measure_result *result)
{
    double end = monotonic_ms() + bench->options.budget_ms;
    size_t count = 0;
    size_t next_check = MIN_SAMPLES;
    while (count == 0 || (count < MAX_SAMPLES && monotonic_ms() < end)) {
        const bool was_gated = bench->gated;
        double ms = 0;
        const cucheck_status status = time_runs(bench, bench->batch, &ms);
        if (status != CUCHECK_OK)
            return status;
        if (was_gated && !bench->gated) { /* start again: the two kinds of sample do not mix */
            end = monotonic_ms() + bench->options.budget_ms;
            count = 0;
            next_check = MIN_SAMPLES;
            continue;
        }
        /* There is a gap before each run, and one before the closing event. */
        if (bench->gated)
            ms -= (bench->batch + 1) * bench->gap_ms;
        bench->samples[count++] = ms > 0 ? ms / bench->batch : 0;
        if (count == next_check) {
            if (has_settled(bench, count))
                break;
            next_check += count / 4;
        }
    }
    summarise(bench, count, result);
    return CUCHECK_OK;
}

static bool complete_options(cucheck_measure_options *options)
{
    const double values[] = {options->budget_ms, options->target_noise, options->bytes,
                             options->operations};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        if (!isfinite(values[i]) || values[i] < 0)
            return false;
    options->budget_ms = options->budget_ms > 0 ? options->budget_ms : 1000;
    options->target_noise = options->target_noise > 0 ? options->target_noise : 0.005;
    return true;
}

cucheck_status cucheck_measure_(const cucheck_site *site, size_t options_size, size_t result_size,
                                void (*work)(void *data), void *data, CUstream stream,
                                const cucheck_measure_options *options,
                                cucheck_measure_result *result)
{
    const struct own_call *const call = OWN_CALL(site);
    if (!work || !result)
        return MISUSE(call, "the %s is NULL", work ? "place for the result" : "work function");
    memset(result, 0, result_size);
    __attribute__((cleanup(tear_down))) struct bench bench = {
        .call = call, .work = work, .data = data};
    if (options)
        copy_sized(&bench.options, sizeof bench.options, options, options_size);
    if (!complete_options(&bench.options))
        return MISUSE(call, "budget_ms, target_noise, bytes and operations must be finite, and not "
                            "negative");

    cucheck_status status = find_place(call, stream, &bench.place);
    if (status == CUCHECK_OK && bench.place.capturing)
        return MISUSE(call, "the stream is being captured: measure the graph's launch instead");
    cucheck_measure_result measured = {0};
    if (status == CUCHECK_OK)
        status = set_up(&bench);
    if (status == CUCHECK_OK)
        status = warm_up(&bench);
    if (status == CUCHECK_OK)
        status = calibrate(&bench);
    if (status == CUCHECK_OK)
        status = sample(&bench, &measured);
    copy_sized(result, result_size, &measured, sizeof measured);
    return status;
}
