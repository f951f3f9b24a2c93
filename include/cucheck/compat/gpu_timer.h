/* The GpuTimer class that courses and CUB's examples paste, on the default stream. C++ only. */
#ifndef CUCHECK_GPU_TIMER_H
#define CUCHECK_GPU_TIMER_H

#include "../check.h"
#include "../event.h"

#include <cuda_runtime.h>

/* A failure is fatal, except in the destructor, which reports nothing and never exits. */
class GpuTimer
{
public:
    GpuTimer() = default;
    GpuTimer(const GpuTimer &) = delete;
    GpuTimer &operator=(const GpuTimer &) = delete;
    ~GpuTimer()
    {
        cucheck_event_destroy(start_);
        cucheck_event_destroy(stop_);
    }
    void Start()
    {
        CUCHECK(cucheck_event_record(start_, nullptr));
    }
    void Stop()
    {
        CUCHECK(cucheck_event_record(stop_, nullptr));
    }
    /* Waits for the work between Start and Stop, and returns its milliseconds. */
    float Elapsed()
    {
        double cucheck_ms = 0;
        CUCHECK(cucheck_event_elapsed(start_, stop_, &cucheck_ms));
        return static_cast<float>(cucheck_ms);
    }
    float ElapsedMillis()
    {
        return Elapsed();
    }

private:
    cucheck_event *start_ = cucheck_event_create();
    cucheck_event *stop_ = cucheck_event_create();
};

#endif
