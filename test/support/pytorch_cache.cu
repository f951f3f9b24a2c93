/* What the agent meets of PyTorch 2.11's allocator, over the fake driver. With -DPROFILER this is
 * libc10.so, and else libc10_cuda.so. -DOTHER_VERSION changes a function's parameters. */
#include <cuda.h>

#include <cstdint>
#include <map>

namespace c10
{
struct Device {
    int8_t type;
    int8_t index;
};
#ifdef OTHER_VERSION
using Size = int;
#else
using Size = int64_t;
#endif
void reportMemoryUsageToProfiler(void *start, Size size, size_t used, size_t reserved, Device on);
void reportOutOfMemoryToProfiler(int64_t size, size_t used, size_t reserved, Device on);
} // namespace c10

#ifdef PROFILER
static int usage_reports;

void c10::reportMemoryUsageToProfiler(void *, Size, size_t, size_t, Device)
{
    usage_reports++;
}

void c10::reportOutOfMemoryToProfiler(int64_t, size_t, size_t, Device) {}

extern "C" int count_usage_reports()
{
    return usage_reports;
}
#else
// NOLINTBEGIN(performance-no-int-to-ptr,cert-err58-cpp)
namespace c10
{
struct OutOfMemoryError {
};

struct DataPtr {
    CUdeviceptr data;
    void *others[3];
};

struct Allocator {
    virtual ~Allocator() = default;
    virtual DataPtr allocate(size_t size) = 0;
};
} // namespace c10

using Ranges = std::map<CUdeviceptr, size_t>;
static Ranges segments;
static Ranges blocks;
static size_t reserved;
static size_t limit = SIZE_MAX;

static size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

static CUdeviceptr find_gap(size_t size)
{
    for (const auto &segment : segments) {
        const CUdeviceptr end = segment.first + segment.second;
        CUdeviceptr at = segment.first;
        for (auto next = blocks.lower_bound(at);
             next != blocks.end() && next->first < end && next->first - at < size; ++next)
            at = next->first + next->second;
        if (end - at >= size)
            return at;
    }
    return 0;
}

static CUdeviceptr add_segment(size_t size)
{
    CUdeviceptr start = 0;
    if (reserved + size > limit || cuMemAlloc(&start, size) != CUDA_SUCCESS)
        return 0;
    segments[start] = size;
    reserved += size;
    return start;
}

extern "C" void empty_cache()
{
    for (const auto &segment : Ranges(segments)) {
        if (blocks.lower_bound(segment.first) != blocks.lower_bound(segment.first + segment.second))
            continue;
        cuMemFree(segment.first);
        segments.erase(segment.first);
        reserved -= segment.second;
    }
}

static struct CachingAllocator : c10::Allocator {
    c10::DataPtr allocate(size_t wanted) override
    {
        const size_t size = round_up(wanted, 512);
        CUdeviceptr start = find_gap(size);
        for (int attempt = 0; !start && attempt < 2; attempt++) {
            if (attempt)
                empty_cache();
            start = add_segment(round_up(size, 2 << 20));
        }
        if (!start) {
            c10::reportOutOfMemoryToProfiler(static_cast<int64_t>(size), 0, reserved, {1, 0});
            throw c10::OutOfMemoryError();
        }
        blocks[start] = size;
        c10::reportMemoryUsageToProfiler(reinterpret_cast<void *>(start),
                                         static_cast<c10::Size>(size), 0, reserved, {1, 0});
        return {start, {}};
    }
} caching_allocator;

namespace c10::cuda::CUDACachingAllocator
{
Allocator *allocator = &caching_allocator;
}

/* 0 in place of Python's exception. */
extern "C" CUdeviceptr allocate_tensor(size_t size)
{
    try {
        return c10::cuda::CUDACachingAllocator::allocator->allocate(size).data;
    } catch (const c10::OutOfMemoryError &) {
        return 0;
    }
}

extern "C" void free_tensor(CUdeviceptr start)
{
    c10::reportMemoryUsageToProfiler(reinterpret_cast<void *>(start),
                                     -static_cast<c10::Size>(blocks[start]), 0, reserved, {1, 0});
    blocks.erase(start);
}

extern "C" void set_limit(size_t bytes)
{
    limit = bytes;
}
// NOLINTEND(performance-no-int-to-ptr,cert-err58-cpp)
#endif
