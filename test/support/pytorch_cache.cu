/* What the agent meets of PyTorch 2.11's allocator, over the fake driver. With -DPROFILER this is
 * libc10.so, and else libc10_cuda.so. -DOTHER_VERSION changes a function's parameters. */
#include <cuda.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>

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

using Deleter = void (*)(void *);

struct DataPtr {
    void *data;
    Deleter deleter;
    void *context;
    Device device;
};

struct Allocator {
    virtual ~Allocator() = default;
    virtual DataPtr allocate(size_t size) = 0;
};

namespace cuda
{
struct CUDAStream {
    Device device;
    int64_t id; // here, the handle
    CUstream stream() const;
};

static CUDAStream current_stream = {{1, 0}, 0x1000};

CUstream CUDAStream::stream() const
{
    return reinterpret_cast<CUstream>(id);
}

CUDAStream getCurrentCUDAStream(int8_t)
{
    return current_stream;
}
} // namespace cuda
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

// A pointer that the cache does not know throws, as in PyTorch.
static void free_block(void *data)
{
    const auto start = reinterpret_cast<CUdeviceptr>(data);
    c10::reportMemoryUsageToProfiler(data, -static_cast<c10::Size>(blocks.at(start)), 0, reserved,
                                     {1, 0});
    blocks.erase(start);
}

static void *allocate_block(size_t wanted)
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
    c10::reportMemoryUsageToProfiler(reinterpret_cast<void *>(start), static_cast<c10::Size>(size),
                                     0, reserved, {1, 0});
    return reinterpret_cast<void *>(start);
}

static size_t recorded_bytes;

namespace c10::cuda::CUDACachingAllocator
{
using PoolId = std::pair<unsigned long long, unsigned long long>;

struct ShareableHandle {
    ptrdiff_t offset;
    std::string handle;
};

namespace Native
{
// NOLINTBEGIN(performance-unnecessary-value-param): the names of the functions have these types
struct __attribute__((visibility("hidden"))) NativeCachingAllocator : Allocator {
    DataPtr allocate(size_t size) override
    {
        void *const data = allocate_block(size);
        return {data, free_block, data, {1, 0}};
    }
    virtual Deleter raw_deleter() const
    {
        return free_block;
    }
    virtual void raw_delete(void *data)
    {
        free_block(data);
    }
    virtual void *getBaseAllocation(void *, size_t *)
    {
        return nullptr;
    }
    virtual void recordStream(const DataPtr &pointer, CUDAStream)
    {
        if (pointer.deleter == free_block)
            recorded_bytes += blocks.at(reinterpret_cast<CUdeviceptr>(pointer.data));
    }
    virtual void beginAllocateToPool(int8_t, PoolId, std::function<bool(CUstream)>) {}
    virtual void endAllocateToPool(int8_t, PoolId) {}
    virtual ShareableHandle shareIpcHandle(void *)
    {
        return {1, "of the segment"};
    }
    virtual std::string name()
    {
        return "native";
    }
};
// NOLINTEND(performance-unnecessary-value-param)
static NativeCachingAllocator native;
} // namespace Native

Allocator *allocator = &Native::native;
} // namespace c10::cuda::CUDACachingAllocator

static std::map<CUdeviceptr, c10::DataPtr> tensors;

static auto *cache()
{
    namespace caching = c10::cuda::CUDACachingAllocator;
    return static_cast<caching::Native::NativeCachingAllocator *>(caching::allocator);
}

/* 0 in place of Python's exception. */
extern "C" CUdeviceptr allocate_tensor(size_t size)
{
    try {
        const c10::DataPtr tensor = cache()->allocate(size);
        tensors[reinterpret_cast<CUdeviceptr>(tensor.data)] = tensor;
        return reinterpret_cast<CUdeviceptr>(tensor.data);
    } catch (const c10::OutOfMemoryError &) {
        return 0;
    }
}

extern "C" void free_tensor(CUdeviceptr start)
{
    const c10::DataPtr tensor = tensors.extract(start).mapped();
    tensor.deleter(tensor.context);
}

/* As c10::Allocator's raw_allocate and raw_deallocate, and as an extension's raw_delete. */
extern "C" void use_raw_memory(size_t size)
{
    cache()->raw_deleter()(cache()->allocate(size).context);
    cache()->raw_delete(cache()->allocate(size).context);
}

extern "C" size_t count_blocks()
{
    return blocks.size();
}

extern "C" void set_stream(int64_t handle)
{
    c10::cuda::current_stream.id = handle;
}

extern "C" size_t record_stream(CUdeviceptr start)
{
    cache()->recordStream(tensors.at(start), {});
    return recorded_bytes;
}

extern "C" void use_pool(bool is_beginning)
{
    if (is_beginning)
        cache()->beginAllocateToPool(0, {0, 1}, {});
    else
        cache()->endAllocateToPool(0, {0, 1});
}

/* The length of the handle, if the tensor is at its start. */
extern "C" size_t share_tensor(CUdeviceptr start)
{
    const auto shared = cache()->shareIpcHandle(reinterpret_cast<void *>(start));
    return shared.offset ? 0 : shared.handle.size();
}

extern "C" void set_limit(size_t bytes)
{
    limit = bytes;
}
// NOLINTEND(performance-no-int-to-ptr,cert-err58-cpp)
#endif
