/* Launches for the simulator's tests. With ON_GPU, each sampled launch also runs for real, and
 * every write that was predicted must show in memory. */
extern "C" {
#include "simulator/footprint.h"
}

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iterator>
#include <map>
#include <string>
#include <vector>

typedef std::vector<unsigned char> bytes;
typedef struct access memory_access;

static std::string subject; /* what a failure is about */
static int failures;

#define CHECK(condition)                                                                          \
    ((condition)                                                                                  \
         ? true                                                                                   \
         : (printf("%s:%d: %s: not true: %s\n", __FILE__, __LINE__, subject.c_str(), #condition), \
            failures++, false))

static bytes read_file(const char *path)
{
    std::ifstream file(path, std::ios::binary);
    return bytes(std::istreambuf_iterator<char>(file), {});
}

static const uint64_t BUFFER_SIZE = 16 << 20;
static const uint64_t STEPS = 400000;

static bytes simulated_cubin;
static uint64_t OUT = 0x7f00fff00000; /* so that addresses carry into the upper word */
static uint64_t IN = OUT + BUFFER_SIZE;

#ifdef ON_GPU
#include <cuda.h>
#include <cuda_runtime.h>

static cudaLibrary_t real_library;
static size_t confirmed_writes;

static void require(cudaError_t status)
{
    if (status == cudaSuccess)
        return;
    printf("%s: %s\n", subject.c_str(), cudaGetErrorName(status));
    exit(1);
}

static void start_gpu(const char *cubin)
{
    require(cudaLibraryLoadFromFile(&real_library, cubin, NULL, NULL, 0, NULL, NULL, 0));
    require(cudaMalloc((void **)&OUT, 2 * BUFFER_SIZE));
    IN = OUT + BUFFER_SIZE;
}
#endif

struct extent {
    uint32_t x, y, z;
    extent(uint32_t x, uint32_t y = 1, uint32_t z = 1) : x(x), y(y), z(z) {}
};

struct test_launch {
    std::string name;
    kernel_code *code;
    bytes arguments;
    std::vector<size_t> offsets;
    bytes input;                               /* the known bytes at the start of IN */
    memory_content elsewhere = MEMORY_UNKNOWN; /* what the view says of all others */
    memory_view view = {this, read};
    simulated_launch launch = {};
    footprint *sampled = NULL;

    template <class... T>
    test_launch(const std::string &kernel, extent grid, extent block, T... values)
        : name(kernel),
          code(read_kernel_code(simulated_cubin.data(), simulated_cubin.size(), kernel.c_str()))
    {
        subject = name;
        if (!CHECK(code))
            exit(1);
        (add_argument(values), ...);
        launch = {code,
                  {{grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, 0},
                  {},
                  arguments.data(),
                  arguments.size(),
                  nullptr,
                  &view};
    }

    test_launch(const test_launch &) = delete;

    ~test_launch()
    {
        free_footprint(sampled);
        free_kernel_code(code);
    }

    template <class T>
    void add_argument(const T &value)
    {
        offsets.push_back((arguments.size() + alignof(T) - 1) / alignof(T) * alignof(T));
        arguments.resize(offsets.back() + sizeof value);
        memcpy(&arguments[offsets.back()], &value, sizeof value);
    }

    static memory_content read(void *context, uint64_t address, void *into, size_t size)
    {
        const test_launch *const self = (const test_launch *)context;
        if (address < IN || address - IN + size > self->input.size())
            return self->elsewhere;
        memcpy(into, &self->input[address - IN], size);
        return MEMORY_KNOWN;
    }

    template <class T>
    test_launch &reading(const std::vector<T> &values)
    {
        input.assign((const unsigned char *)values.data(),
                     (const unsigned char *)(values.data() + values.size()));
        return *this;
    }

    test_launch &unwritten()
    {
        elsewhere = MEMORY_UNWRITTEN;
        return *this;
    }

    const footprint &sample(uint64_t steps = STEPS)
    {
        if (sampled)
            return *sampled;
        subject = name;
        sampled = sample_footprint(&launch, steps);
        for (size_t i = 0; i < sampled->count; i++)
            CHECK(sampled->each[i].address - OUT < 2 * BUFFER_SIZE &&
                  (!i || sampled->each[i - 1].address <= sampled->each[i].address));
        confirm();
        return *sampled;
    }

    /* Those of that kind in the buffer that starts there. */
    std::vector<memory_access> accesses(access_kind kind, uint64_t buffer)
    {
        std::vector<memory_access> chosen;
        for (size_t i = 0; i < sample().count; i++)
            if (sampled->each[i].kind == kind && sampled->each[i].address - buffer < BUFFER_SIZE)
                chosen.push_back(sampled->each[i]);
        return chosen;
    }

    std::vector<memory_access> writes()
    {
        return accesses(ACCESS_WRITE, OUT);
    }

    memory_access first_write()
    {
        const std::vector<memory_access> all = writes();
        return CHECK(!all.empty()) ? all[0] : memory_access{};
    }

    launch_window window(uint64_t start, uint64_t size)
    {
        return {&launch, &sample(), start, size};
    }

#ifdef ON_GPU
    /* IN holds zeros beyond its known bytes, and OUT a pattern that no kernel writes. */
    bytes run_for_real(size_t size)
    {
        cudaKernel_t kernel;
        std::vector<void *> pointers;
        for (const size_t offset : offsets)
            pointers.push_back(&arguments[offset]);
        const shape &s = launch.shape;
        bytes result(size);
        require(cudaLibraryGetKernel(&kernel, real_library, name.c_str()));
        require(cudaMemset((void *)OUT, 0xa5, BUFFER_SIZE));
        require(cudaMemset((void *)IN, 0, BUFFER_SIZE));
        require(cudaMemcpy((void *)IN, input.data(), input.size(), cudaMemcpyHostToDevice));
        require(cudaLaunchKernel((const void *)kernel, dim3(s.grid[0], s.grid[1], s.grid[2]),
                                 dim3(s.block[0], s.block[1], s.block[2]), pointers.data(),
                                 s.shared_bytes, NULL));
        require(cudaMemcpy(result.data(), (void *)OUT, size, cudaMemcpyDeviceToHost));
        return result;
    }

    void confirm()
    {
        const std::vector<memory_access> all = writes();
        if (all.empty())
            return;
        const bytes result = run_for_real(all.back().address - OUT + MAX_ACCESS_SIZE);
        for (const memory_access &write : all) {
            const unsigned char *const real = &result[write.address - OUT];
            confirmed_writes++;
            if (!CHECK(write.has_value
                           ? !memcmp(real, &write.value, write.size < 8 ? write.size : 8)
                           : bytes(real, real + write.size) != bytes(write.size, 0xa5)))
                return;
        }
    }
#else
    void confirm() {}
#endif
};
