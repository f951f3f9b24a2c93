/* Dumps that a real driver wrote for test/gpu/fault_kernels.cu and kernel_bugs.cu, cut down by
 * test/dumps/trim.py. FUZZ_ROUNDS lengthens the fuzzing. */
#include "support/harness.h"

#include <elf.h>
#include <sys/resource.h>

static _Alignas(Elf64_Shdr) unsigned char dump[1 << 18];
static size_t dump_size;

static void load(const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "test/dumps/%s.nvcudmp", name);
    FILE *const file = fopen(path, "rb");
    assert_non_null(file);
    dump_size = fread(dump, 1, sizeof dump, file);
    fclose(file);
}

static const char *save(size_t size)
{
    FILE *const file = fopen(scratch_path("dump"), "wb");
    assert_int_equal(fwrite(dump, 1, size, file), size);
    fclose(file);
    return scratch_path("dump");
}

static const char *report_of(const char *name)
{
    load(name);
    assert_int_equal(cucheck_report_dump(save(dump_size), -1, -1, NULL), CUCHECK_OK);
    return captured.text;
}

TEST(inlined_functions_in_a_module_of_several_kernels)
{
    static const char *const builds[] = {"inlined", "debug_build"};
    for (size_t i = 0; i < 2; i++) {
        assert_contains(report_of(builds[i]),
                        "fault_kernels.cu:8: error: CUDA runtime: cudaErrorIllegalAddress (700) "
                        "in kernel void nested<int>(int*, long)\n");
        assert_contains(
            captured.text,
            "void put<int>(int*, int) (/src/test/gpu/fault_kernels.cu:8, inlined)\n"
            "           void put_at<int>(int*, long) (/src/test/gpu/fault_kernels.cu:14, inlined)\n"
            "           void nested<int>(int*, long) (/src/test/gpu/fault_kernels.cu:27)\n");
    }
}

TEST(an_assert_names_its_thread)
{
    assert_contains(report_of("assert"),
                    "gridDim (2,1,1), blockDim (64,1,1), blockIdx (1,0,0), threadIdx (35,0,0)\n");
    assert_int_equal(captured.line, 61);
    assert_contains(report_of("trap"), "blockIdx (1,0,0)\n");
    assert_int_equal(captured.line, 68);
    assert_int_equal(captured.code, 719);
}

TEST(a_finished_warp_has_a_line_but_no_block)
{
    assert_lacks(report_of("finished_warp"), "blockIdx");
    assert_contains(captured.hints, "had already finished");
    assert_int_equal(captured.line, 41);
}

TEST(many_warps_are_summarised)
{
    assert_contains(report_of("many_warps"), "2 warps had faulted, 2 of them at this instruction");
    assert_contains(captured.causes, "shared or local memory out of range");
    assert_int_equal(captured.count, 1);
}

TEST(without_lineinfo_there_is_an_offset_and_the_flag)
{
    assert_contains(report_of("no_lineinfo"), "misaligned(int*, long) (device code+0x");
    assert_contains(captured.hints, "-lineinfo");
}

TEST(addresses_are_given_where_the_registers_still_hold_them)
{
    assert_contains(report_of("one_too_far"), "(0x7f0ba9e00000, 0x7f0b7c000000, 67108864)");
    assert_contains(captured.causes,
                    "each read 4 bytes, at addresses from 0x7f0b8bffe004 to 0x7f0b8c000000");
    assert_contains(captured.causes, "through argument 2");
}

TEST(a_load_that_overwrote_its_address_names_only_its_argument)
{
    report_of("bad_index");
    assert_contains(captured.causes, "it read 4 bytes through argument 2");
    assert_lacks(captured.causes, "0x");
}

static Elf64_Shdr *find_section(uint32_t type)
{
    Elf64_Ehdr header;
    memcpy(&header, dump, sizeof header);
    /* The table moves to where it can be edited in place. */
    const size_t size = header.e_shnum * sizeof(Elf64_Shdr);
    const unsigned char *const table = dump + header.e_shoff;
    header.e_shoff = (header.e_shoff + 7) / 8 * 8;
    memcpy(dump, &header, sizeof header);
    dump_size = header.e_shoff + size;
    Elf64_Shdr *section = memmove(dump + header.e_shoff, table, size);
    while (section->sh_type != type)
        section++;
    return section;
}

/* The warp has finished, so only its SM's entry tells of the fault. */
static const char *report_with_exception(uint32_t number, uint64_t words)
{
    load("finished_warp");
    const Elf64_Shdr *const sms = find_section(SHT_LOUSER + 11);
    for (unsigned char *sm = dump + sms->sh_offset; sm < dump + sms->sh_offset + sms->sh_size;
         sm += sms->sh_entsize) {
        if (sm[8]) {
            memcpy(sm + 8, &number, sizeof number);
            memcpy(sm + 40, &words, sizeof words);
        }
    }
    assert_int_equal(cucheck_report_dump(save(dump_size), -1, -1, NULL), CUCHECK_OK);
    return captured.causes;
}

TEST(every_exception_is_named_and_a_new_one_has_the_drivers_words)
{
    for (uint32_t number = 1; number <= 35; number++)
        assert_lacks(report_with_exception(number, 0), "cannot name");
    assert_lacks(captured.causes, "own words");
    const unsigned char *const strings = dump + find_section(SHT_STRTAB)->sh_offset;
    const unsigned char *const name = memmem(strings, 256, "NVIDIA", 6);
    assert_contains(report_with_exception(99, (uint64_t)(name - strings)),
                    "the driver's own words: NVIDIA");
}

TEST(a_driver_before_555_records_no_finished_warp)
{
    load("finished_warp");
    find_section(SHT_LOUSER + 11)->sh_entsize = 8;
    assert_int_equal(cucheck_report_dump(save(dump_size), -1, -1, NULL), CUCHECK_ERROR_BAD_DUMP);
    assert_contains(captured.text, "a driver before 555");
}

TEST(a_stack_overflow_is_told_from_a_bad_index_in_a_recursion)
{
    assert_contains(report_of("deep_recursion"), "it overflowed its stack");
    assert_lacks(report_of("like_an_overflow"), "it overflowed its stack");
}

static void assert_refused(const char *path, const char *reason)
{
    assert_int_equal(CUCHECK_TRY(cucheck_report_dump(path, -1, -1, NULL)), CUCHECK_ERROR_BAD_DUMP);
    assert_contains(captured.text, path);
    assert_contains(captured.text, reason);
}

TEST(other_files_are_refused_by_name)
{
    load("trap");
    assert_refused(save(0), "it is empty");
    for (size_t size = 4; size < dump_size; size += 997)
        assert_refused(save(size), "it is cut short");
    assert_refused("Makefile", "not an ELF file");
    assert_refused("/proc/self/exe", "an ELF file of another kind");
    assert_refused("test", "not a regular file");
    assert_refused("no such dump", "No such file");
}

/* Moves the section table past 8 GiB of memory, and gives it a million sections. */
TEST(a_huge_dump_takes_little_memory)
{
    Elf64_Ehdr header;
    Elf64_Shdr first = {.sh_size = 1000000};
    struct rusage before;
    struct rusage after;
    load("trap");
    memcpy(&header, dump, sizeof header);
    const size_t table = header.e_shoff;
    header.e_shoff = (uint64_t)8 << 30U;
    header.e_shnum = 0;
    memcpy(dump, &header, sizeof header);
    memcpy(dump + table, &first, sizeof first);
    FILE *const file = fopen(save(table), "r+b");
    fseeko(file, (off_t)header.e_shoff, SEEK_SET);
    fwrite(dump + table, 1, dump_size - table, file);
    fflush(file);
    assert_int_equal(
        ftruncate(fileno(file), (off_t)(header.e_shoff + first.sh_size * sizeof first)), 0);
    fclose(file);

    getrusage(RUSAGE_SELF, &before);
    assert_int_equal(cucheck_report_dump(scratch_path("dump"), -1, -1, NULL), CUCHECK_OK);
    getrusage(RUSAGE_SELF, &after);
    assert_int_equal(captured.line, 68);
    assert_in_range(after.ru_maxrss - before.ru_maxrss, 0, 20 * 1024);
}

static void damage(uint64_t *seed)
{
    static const uint32_t awkward[] = {0, 1, 8, 0x7fffffff, 0x80000007, 0x8000000f, 0xffffffff};
    for (uint32_t changes = 1 + next_random(seed) % 40; changes; changes--) {
        const size_t at = next_random(seed) % (dump_size - sizeof awkward[0]);
        if (next_random(seed) % 3)
            dump[at] = (unsigned char)next_random(seed);
        else
            memcpy(dump + at / 4 * 4, &awkward[next_random(seed) % 7], sizeof awkward[0]);
    }
}

TEST(a_damaged_dump_gives_exactly_one_report)
{
    static const char *const names[] = {"inlined",       "debug_build", "assert",
                                        "finished_warp", "one_too_far", "barrier"};
    const char *const wanted = getenv("FUZZ_ROUNDS");
    const long rounds = wanted ? strtol(wanted, NULL, 10) : 2000;
    uint64_t seed = 1;
    long readable = 0;
    for (long round = 0; round < rounds; round++) {
        load(names[round % 6]);
        damage(&seed);
        readable += cucheck_report_dump(save(dump_size), -1, -1, NULL) == CUCHECK_OK;
    }
    assert_int_equal(captured.count, rounds);
    assert_in_range(readable, 1, rounds - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CAPTURING(inlined_functions_in_a_module_of_several_kernels),
        CAPTURING(an_assert_names_its_thread),
        CAPTURING(a_finished_warp_has_a_line_but_no_block),
        CAPTURING(many_warps_are_summarised),
        CAPTURING(without_lineinfo_there_is_an_offset_and_the_flag),
        CAPTURING(addresses_are_given_where_the_registers_still_hold_them),
        CAPTURING(a_load_that_overwrote_its_address_names_only_its_argument),
        CAPTURING(every_exception_is_named_and_a_new_one_has_the_drivers_words),
        CAPTURING(a_driver_before_555_records_no_finished_warp),
        CAPTURING(a_stack_overflow_is_told_from_a_bad_index_in_a_recursion),
        CAPTURING(other_files_are_refused_by_name),
        CAPTURING(a_huge_dump_takes_little_memory),
        CAPTURING(a_damaged_dump_gives_exactly_one_report),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
