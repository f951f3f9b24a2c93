/* Usage: simulator_cases CUBIN CUBIN_TO_RUN CASE... This is host code only. */
#include "simulator_formulas.h"
#include "simulator_launch.h"

#include <array>
#include <elf.h>
#include <random>

static std::mt19937_64 generator(20240607); // NOLINT(cert-msc32-c,cert-msc51-cpp): runs repeat
static unsigned sm;                         /* of the simulated cubin */

/* Often at an edge of one of the types. */
static u64 random_input()
{
    const u64 bits = generator();
    const u64 edges[] = {0, 1ULL << 31, 1ULL << 32, 1ULL << 63, 0x3fc00000, bits << 32};
    switch (generator() % 4) {
    case 0:
        return edges[generator() % 6] + generator() % 5 - 2;
    case 1:
        return (u64)((i64)bits >> generator() % 64);
    default:
        return bits;
    }
}

static bool is_write_of(const memory_access &write, u64 slot, u64 value)
{
    if (write.address == OUT + 8 * (slot + (value & 1)) && write.has_value && write.value == value)
        return true;
    printf("expected %lx, got %lx\n", value, write.value);
    return false;
}

static void check_formula(const char *name, u64 (*formula)(u64, u64, u64))
{
    const size_t blocks = 4;
    const size_t threads = 8;
    for (int round = 0; round < 12; round++) {
        std::vector<u64> in(3 * blocks * threads);
        for (u64 &each : in)
            each = random_input();
        test_launch launch(std::string("with_") + name, blocks, threads, OUT, IN, in[0], in[1],
                           in[2]);
        launch.reading(in).sample(100 * STEPS);
        const std::vector<memory_access> writes = launch.writes();
        if (!CHECK(writes.size() == 2 * blocks * threads))
            return;
        for (size_t at = 0; at < blocks * threads; at++)
            if (!CHECK(is_write_of(writes[2 * at], 4 * at,
                                   formula(in[3 * at], in[3 * at + 1], in[3 * at + 2]))) ||
                !CHECK(is_write_of(writes[2 * at + 1], 4 * at + 2,
                                   formula(in[0] + at / threads, in[1], in[2]))))
                return;
    }
}

static void formulas()
{
#define CHECK_FORMULA(name, expression) check_formula(#name, formula_##name);
    FORMULAS(CHECK_FORMULA)
}

struct usual : test_launch {
    usual(const char *kernel, extent grid = 1, extent block = 1, int n = 1, int m = 1,
          u64 out = OUT)
        : test_launch(kernel, grid, block, out, IN, n, m)
    {
    }
};

static void threads()
{
    const std::vector<memory_access> all = usual("number_threads", {2, 3, 2}, {5, 4, 3}).writes();
    CHECK(all.size() == 720);
    for (size_t i = 0; i < all.size(); i++)
        CHECK(all[i].address == OUT + 4 * i && all[i].value == 200 + i % 60 % 32 &&
              all[i].block[2] == i / 360 && all[i].thread[1] == i / 5 % 4);
    usual sized("shared_size");
    sized.launch.shape.shared_bytes = 100;
    CHECK(sized.first_write().has_value ? sized.first_write().value == 100 : sm > 90);
    const std::vector<memory_access> shuffled = usual("broadcast", 1, 64, 5).writes();
    CHECK(shuffled.size() == 64);
    for (size_t i = 0; i < shuffled.size(); i++)
        CHECK(shuffled[i].has_value && shuffled[i].value == 3 * (i / 32 * 32 + 5));
    const std::vector<memory_access> atomics = usual("count", 1, 2).accesses(ACCESS_ATOMIC, OUT);
    CHECK(atomics.size() == 4 && atomics[0].address == OUT && atomics[3].address == OUT + 12 &&
          atomics[3].size == 4 && atomics[3].is_strong);
    const std::vector<memory_access> copies =
        usual("copy_to_shared", 1, 32, 3, 4).accesses(ACCESS_READ, IN);
    CHECK(!copies.empty() && copies[0].address == IN + 16 &&
          copies.back().address + copies.back().size == IN + 64);
    if (sm < 90)
        return;
    const std::vector<memory_access> ranks = test_launch("in_clusters", {12, 2}, 1, OUT).writes();
    CHECK(ranks.size() == 48);
    for (size_t i = 0; i < ranks.size() / 2; i++) {
        CHECK(ranks[2 * i].has_value && ranks[2 * i].value == i % 3 + i / 12 * 3);
        CHECK(ranks[2 * i + 1].has_value ? ranks[2 * i + 1].value == 640 + i % 12 / 3 : sm > 90);
    }
}

struct alignas(16) tensor_map {
    u32 words[32];
};

/* Of 3 planes of 10 rows of 20 ints, 128 bytes apart, in boxes of 4 rows of 8. */
static tensor_map make_tensor_map()
{
    tensor_map map = {{(u32)OUT, (u32)(OUT >> 32), 0x1a2, 128 / 16, 1280 / 16, 0, 0, 0, 19, 9, 2, 0,
                       0, 7U << 24, 3}};
#ifdef ON_GPU
    const cuuint64_t sizes[] = {20, 10, 3}, strides[] = {128, 1280};
    const cuuint32_t box[] = {8, 4, 1}, steps[] = {1, 1, 1};
    decltype(cuTensorMapEncodeTiled) *encode;
    CUtensorMap real;
    require(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", (void **)&encode, 12000,
                                             cudaEnableDefault));
    CHECK(!encode(&real, CU_TENSOR_MAP_DATA_TYPE_INT32, 3, (void *)OUT, sizes, strides, box, steps,
                  {}, {}, {}, {}));
    memcpy(&map, &real, sizeof map);
#endif
    return map;
}

static std::vector<memory_access> store_box(int x, int y)
{
    if (sm == 90)
        return test_launch("store_box", 1, 1, std::array<int, 12>{}, make_tensor_map(), x, y)
            .writes();
    return test_launch("store_box", 1, 1, std::array<int, 16>{}, make_tensor_map(), x, y).writes();
}

static void bulk_copies()
{
    if (sm < 90)
        return;
    const std::vector<memory_access> inside = store_box(4, 2);
    CHECK(inside.size() == 4 && inside[0].address == OUT + 1280 + 256 + 16 &&
          inside[0].size == 32 && inside[3].address == inside[0].address + 384);
    const std::vector<memory_access> corner = store_box(16, 8);
    CHECK(corner.size() == 2 && corner[1].address == OUT + 1280 + 9UL * 128 + 64 &&
          corner[1].size == 16);
    CHECK(store_box(20, 0).empty());
    const memory_access range = usual("store_range", 1, 1, 96).first_write();
    CHECK(range.address == OUT + 16 && range.size == 96);
}

static void check_ends(usual &&launch, u64 first, u64 last)
{
    const std::vector<memory_access> all = launch.writes();
    CHECK(all.size() > 20 && all[0].address == OUT + 4 * first &&
          all.back().address == OUT + 4 * last);
}

static void sampling()
{
    check_ends(usual("fill", 4000, 256, 1000003), 0, 1000002);
    check_ends(usual("fill_backwards", 4000, 256, 1000003), 0, 1000002);
    check_ends(usual("fill_strided", 32, 128, 100003), 0, 100002);
    check_ends(usual("fill_plane", {40, 30}, {16, 16}, 601, 403), 0, 601 * 403 - 1);
    CHECK(!usual("fill", 4000, 256, 1000003).sample().is_cut);
    CHECK(usual("fill", 0, 256).sample().count == 0 && usual("fill", 1, 2048).sample().count == 0);
}

static void uncertainty()
{
    for (const char *const name :
         {"if_data", "index_by_data", "index_from_branch", "index_from_loop", "exit_by_data",
          "stack_by_data", "stack_in_branch", "approximate", "by_vote", "by_constant",
          "to_variable", "by_active_lanes"}) {
        usual launch(name, 1, 32, 3);
        const std::vector<memory_access> all = launch.writes();
        CHECK(all.size() == 32 && all.back().address == OUT && launch.sample().is_cut);
    }
    usual spaces("to_shared_and_local");
    CHECK(spaces.sample().count == 1 && spaces.first_write().address == OUT);
}

static void skipping()
{
    for (const char *const name :
         {"after_clock", "after_timer", "after_long_loop", "after_assert", "after_printf"}) {
        const memory_access write = usual(name, 1, 1, 1000).first_write();
        CHECK(write.value == 1 && !write.may_follow_poll && !write.may_follow_wait);
    }
    CHECK(usual("after_long_sum", 2, 2, 1000, 1000).first_write().value == 1);
    const std::vector<memory_access> cut =
        usual("after_long_loop", 1, 1, 1000).accesses(ACCESS_WRITE, IN);
    CHECK(cut.size() == 1 && !cut[0].has_value);
}

static void values()
{
    const std::vector<int> in = {2, 0, 7, 9};
    CHECK(usual("gather").reading(in).first_write().value == 7);
    CHECK(usual("if_data").reading(in).writes().size() == 2);
    CHECK(usual("after_own_write", 1, 1, 2, 3).reading(in).first_write().value == 10);
    CHECK(!usual("after_own_write", 1, 1, 3, 3).reading(in).first_write().has_value);
    for (const char *const name :
         {"after_unknown_write", "after_barrier", "after_warp_barrier", "volatile_read"}) {
        CHECK(!usual(name, 1, 32).reading(in).first_write().has_value);
        CHECK(!usual(name, 1, 32).unwritten().first_write().computed_from);
    }
    CHECK(usual("after_barrier", 1, 32).accesses(ACCESS_READ, IN).at(0).may_follow_write);
    CHECK(!usual("copy").accesses(ACCESS_READ, IN).at(0).may_follow_write);
    CHECK(usual("scale_and_add", 1, 1, 1, 0).accesses(ACCESS_READ, OUT).empty());
    CHECK(usual("scale_and_add", 1, 1, 1, 0x40000000).accesses(ACCESS_READ, OUT).size() == 1);
}

static void unwritten()
{
    const memory_access copied = usual("copy").unwritten().first_write();
    CHECK(copied.is_copy && copied.computed_from == IN);
    const std::vector<memory_access> pair =
        usual("copy_pairs").unwritten().reading(std::vector<int>{4}).writes();
    CHECK(pair.size() == 2 && pair[0].value == 4 && !pair[0].computed_from && pair[1].is_copy &&
          pair[1].computed_from == IN + 4);
    for (const char *const name : {"add_one", "add_floats", "times"}) {
        const memory_access write = usual(name, 1, 1, 1, 3).unwritten().first_write();
        CHECK(write.computed_from == IN && !write.is_copy);
        CHECK(!usual(name).first_write().computed_from);
    }
    for (const char *const name : {"times", "masked", "set_field", "chosen_by_clock"})
        CHECK(!usual(name, 1, 1, 1, 0).unwritten().first_write().computed_from);
    CHECK(usual("count").unwritten().accesses(ACCESS_ATOMIC, OUT).at(0).is_unwritten);
    CHECK(!usual("gather_checked").unwritten().sample().wild_index.size);
}

/* A build with -G has generic addresses, and takes halves apart byte by byte. */
static void unwritten_when_optimised()
{
    CHECK(usual("add_halves").unwritten().first_write().computed_from == IN);
    for (const char *const name : {"sum_up", "sum_apart", "largest"}) {
        const std::vector<memory_access> atomics =
            usual(name).unwritten().accesses(ACCESS_ATOMIC, OUT);
        for (const memory_access &atomic : atomics)
            CHECK(atomic.computed_from == (strcmp(name, "largest") == 0 ? 0 : IN));
        CHECK(!atomics.empty());
    }
    usual launch("gather");
    CHECK(launch.unwritten().sample().wild_index.address == IN &&
          launch.sample().wild_index.size == 4);
}

static void flags()
{
    for (const char *const name : {"poll", "poll_by_atomic", "poll_for_block"}) {
        usual launch(name, 1, 64);
        CHECK(traits_of_code(launch.code).may_poll && launch.writes().size() == 64);
        for (const memory_access &write : launch.writes())
            CHECK(write.may_follow_poll);
    }
    CHECK(usual("poll_with_fence").first_write().may_follow_poll);
    CHECK(
        !usual("read_after_poll", 1, 64).reading(std::vector<int>{0, 5}).writes().at(40).has_value);
    usual once("read_then_wait");
    CHECK(!once.first_write().may_follow_poll && !traits_of_code(once.code).may_poll);
    for (const char *const name : {"signal_by_store", "signal_by_fence", "signal_by_atomic"})
        CHECK(traits_of_code(usual(name).code).may_signal);
    for (const char *const name : {"fill", "count_once", "after_assert"}) {
        const code_traits traits = traits_of_code(usual(name).code);
        CHECK(!traits.may_signal && !traits.may_poll && !traits.starts_next_kernel);
    }
    CHECK(usual("signal_by_store").first_write().is_strong &&
          !usual("fill").first_write().is_strong);
    usual dependent("dependent");
    CHECK(traits_of_code(dependent.code).starts_next_kernel == (sm >= 90));
    CHECK(!dependent.writes().at(0).may_follow_wait &&
          dependent.writes().at(1).may_follow_wait == (sm >= 90));
}

static bool any_access(const memory_access *, void *)
{
    return true;
}

static bool any_pair(const memory_access *, const memory_access *, void *)
{
    return true;
}

static bool touches(usual &launch, u64 byte)
{
    const launch_window window = launch.window(byte, 1);
    memory_access found;
    return find_access(&window, any_access, NULL, STEPS, &found) &&
           CHECK(byte - found.address < found.size);
}

static void check_bytes(usual &&launch, u64 first, u64 end)
{
    for (int i = 0; i < 20; i++)
        CHECK(touches(launch, OUT + 4 * first + generator() % (4 * (end - first))));
    CHECK(touches(launch, OUT + 4 * first) && touches(launch, OUT + 4 * end - 1));
    CHECK(!touches(launch, OUT + 4 * first - 1) && !touches(launch, OUT + 4 * end));
}

static bool overlap(usual &&one, usual &&other)
{
    const launch_window windows[2] = {one.window(OUT, BUFFER_SIZE), other.window(OUT, BUFFER_SIZE)};
    memory_access found[2];
    return find_access_pair(windows, any_pair, NULL, STEPS, found) &&
           CHECK(found[0].address < found[1].address + found[1].size &&
                 found[1].address < found[0].address + found[0].size);
}

static void searching()
{
    const int n = 1000003;
    check_bytes(usual("fill", 4000, 256, n), 0, n);
    check_bytes(usual("fill_inside", 4000, 256, n), 1, n - 1);
    check_bytes(usual("fill_backwards", 10500, 96, n), 0, n);
    check_bytes(usual("fill_by_fours", 1000, 256, n), 0, n - 3);
    check_bytes(usual("fill_strided", 60, 192, n), 0, n);
    check_bytes(usual("fill_chunks", 300, 96, 0, 1001), 0, 300300);
    check_bytes(usual("fill_scattered", 41, 128, 0, 500), 0, 20500);
    check_bytes(usual("fill_plane", {40, 30}, {16, 16}, 601, 403), 0, 601UL * 403);
    for (const int shared : {0, 1}) {
        const u64 second = OUT + 4 * (u64)(n - shared);
        CHECK(overlap(usual("fill", 4000, 256, n), usual("fill", 4000, 256, n, 1, second)) ==
              shared);
        CHECK(overlap(usual("fill_backwards", 8000, 128, n, 1, second),
                      usual("fill_strided", 8, 128, n)) == shared);
        CHECK(overlap(usual("fill_every_other", 4000, 256, n, 0),
                      usual("fill_every_other", 8000, 128, n, 1 + shared)) == shared);
    }
    CHECK(overlap(usual("fill_by_fours", 1000, 256, n),
                  usual("fill", 1, 1, 1, 1, OUT + 4UL * 777777)));
}

static grid_shortage shortage(usual &&launch, u64 first, u64 end)
{
    const launch_window window = launch.window(OUT + 4 * first, 4 * (end - first));
    return find_grid_shortage(&window, STEPS);
}

static void small_grids()
{
    CHECK(shortage(usual("fill", 3, 256, 1000), 768, 1000) == GRID_ROUNDED_DOWN);
    CHECK(shortage(usual("fill", 1, 256, 1000000), 256, 1000000) == GRID_SHORT);
    CHECK(shortage(usual("fill", 3, 256, 1024), 768, 1024) == GRID_SHORT);
    CHECK(shortage(usual("fill", 2, 256, 1000), 512, 1000) == GRID_SHORT);
    CHECK(shortage(usual("fill_plane", {4, 3}, {16, 16}, 64, 50), 64UL * 48, 64UL * 50) ==
          GRID_ROUNDED_DOWN);
    CHECK(shortage(usual("fill", 3, 256, 768), 768, 1000) == GRID_NOT_SHORT);
    CHECK(shortage(usual("fill", 3, 256, 2000), 768, 1000) == GRID_NOT_SHORT);
    CHECK(shortage(usual("fill_unbounded", 3, 256), 768, 1000) == GRID_NOT_SHORT);
    CHECK(shortage(usual("fill_strided", 3, 256, 1000), 768, 1000) == GRID_NOT_SHORT);
}

static bool simulate_damaged(const bytes &cubin, const char *name)
{
    const u64 arguments[3] = {OUT, IN, 0x300000003};
    kernel_code *const code = read_kernel_code(cubin.data(), cubin.size(), name);
    if (!code)
        return false;
    const simulated_launch launch = {
        code, {{3, 1, 1}, {2, 1, 1}, 0}, {}, (const unsigned char *)arguments, sizeof arguments,
        NULL};
    free_footprint(sample_footprint(&launch, 2000));
    free_kernel_code(code);
    return true;
}

/* It must neither crash nor hang. */
static void damage()
{
    const char *const names[] = {"after_printf", "stack_in_branch", "broadcast", "add_halves",
                                 "count"};
    const size_t size = simulated_cubin.size();
    int readable = 0;
    CHECK(simulate_damaged(simulated_cubin, names[0]) &&
          !simulate_damaged(simulated_cubin, "missing"));
    for (size_t kept = 0; kept < size / 2; kept += 1 + kept / 8)
        CHECK(!simulate_damaged(
            bytes(simulated_cubin.begin(), simulated_cubin.begin() + (long)kept), names[0]));
    for (int round = 0; round < 1500; round++) {
        bytes cubin = simulated_cubin;
        for (size_t i = size >> (4 + round % 7); i; i--)
            cubin[generator() % size] ^=
                (unsigned char)(round % 2 ? generator() : 1U << generator() % 8);
        for (const char *const name : names)
            readable += simulate_damaged(cubin, name);
    }
    CHECK(readable > 500); /* enough of them reach the simulator */
}

int main(int argc, char **argv)
{
    const std::map<std::string, void (*)()> cases = {
        {"formulas", formulas},
        {"threads", threads},
        {"sampling", sampling},
        {"uncertainty", uncertainty},
        {"skipping", skipping},
        {"values", values},
        {"unwritten", unwritten},
        {"unwritten_when_optimised", unwritten_when_optimised},
        {"bulk_copies", bulk_copies},
        {"flags", flags},
        {"searching", searching},
        {"small_grids", small_grids},
        {"damage", damage}};
    if (argc < 4)
        return 2;
    simulated_cubin = read_file(argv[1]);
    sm = simulated_cubin.at(simulated_cubin.at(EI_ABIVERSION) < 8 ? 48 : 49);
#ifdef ON_GPU
    start_gpu(argv[2]);
#endif
    for (int i = 3; i < argc; i++)
        cases.at(argv[i])();
#ifdef ON_GPU
    printf("%zu writes confirmed\n", confirmed_writes);
#endif
    return failures != 0;
}
