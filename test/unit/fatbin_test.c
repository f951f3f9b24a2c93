/* Finding a kernel's code in nvcc's fatbins, whole and damaged. */
#include "support/harness.h"

#include "agent/code/fatbin.h"
#include "util/text.h"

#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>

enum { ROOM = 1 << 18, HEADER_SIZE = 16, ENTRY_SIZE = 64 };

static const char *const fatbins[] = {"plain.fatbin", "zstd.fatbin", "lz4.fatbin", "older.fatbin"};
static unsigned char file_bytes[ROOM];

static size_t read_image(const char *name)
{
    char path[PATH_MAX];
    assert_non_null(getenv("BUILD"));
    FORMAT(path, "%s/test/images/%s", getenv("BUILD"), name);
    FILE *const file = fopen(path, "rb");
    assert_non_null(file);
    const size_t size = fread(file_bytes, 1, ROOM - 1, file);
    fclose(file);
    file_bytes[size] = 0;
    return size;
}

/* A copy of the file's first bytes, which ends at a page that cannot be read. */
static unsigned char *copy_before_gap(size_t size)
{
    static unsigned char *room;
    if (!room) {
        room = mmap(NULL, 2 * (size_t)ROOM, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        assert_int_equal(mprotect(room, ROOM, PROT_READ | PROT_WRITE), 0);
    }
    return memcpy(room + ROOM - size, file_bytes, size);
}

static bool has_code(const unsigned char *start, size_t size, int architecture, const char *symbol)
{
    const struct image_bytes fatbin = {start, size, FORM_FATBIN, false};
    struct kernel_code *const code = find_code_in_fatbin(fatbin, architecture, symbol);
    if (!code)
        return false;
    free_kernel_code(code);
    return true;
}

static void assert_measured(const char *name, enum image_form form, size_t added)
{
    const size_t size = read_image(name) + added;
    const unsigned char *const start = copy_before_gap(size);
    const struct image_bytes image = measure_image(start);
    assert_ptr_equal(image.start, start);
    assert_int_equal(image.size, size);
    assert_int_equal(image.form, form);
    assert_false(image.is_static);
}

TEST(an_image_tells_its_size)
{
    for (size_t i = 0; i < COUNT_OF(fatbins); i++)
        assert_measured(fatbins[i], FORM_FATBIN, 0);
    assert_measured("sm_90.cubin", FORM_CUBIN, 0);
    assert_measured("kernels.ptx", FORM_PTX, 1);
}

TEST(only_code_that_the_gpu_can_run_is_found)
{
    for (size_t i = 0; i < COUNT_OF(fatbins); i++) {
        const size_t size = read_image(fatbins[i]);
        const bool has_ptx = strcmp(fatbins[i], "older.fatbin") == 0;
        const bool has_sm_80 = has_ptx || strcmp(fatbins[i], "plain.fatbin") == 0;
        assert_true(has_code(file_bytes, size, 90, "add_one"));
        assert_false(has_code(file_bytes, size, 90, "add_on"));
        assert_false(has_code(file_bytes, size, 75, "add_one"));
        assert_int_equal(has_code(file_bytes, size, 86, "add_one"), has_sm_80);
        assert_int_equal(has_code(file_bytes, size, 120, "add_one"), has_ptx);
    }
}

TEST(a_fatbin_that_is_cut_short_has_no_code)
{
    for (size_t i = 0; i < COUNT_OF(fatbins); i++) {
        const size_t size = read_image(fatbins[i]);
        for (size_t kept = HEADER_SIZE; kept < size / 4; kept += 1 + kept / 64)
            assert_false(has_code(copy_before_gap(kept), kept, 90, "add_one"));
    }
}

TEST(damage_is_never_followed_out_of_the_image)
{
    enum { ROUNDS = 400 };
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT_OF(fatbins); i++) {
        const size_t size = read_image(fatbins[i]);
        int found = 0;
        for (int round = 0; round < ROUNDS; round++) {
            unsigned char *const copy = copy_before_gap(size);
            const size_t reach = round % 2 ? size : HEADER_SIZE + ENTRY_SIZE;
            for (int changes = 0; changes <= round % 3; changes++)
                copy[next_random(&seed) % reach] = (unsigned char)next_random(&seed);
            found += has_code(copy, size, 90, "add_one");
        }
        assert_in_range(found, 1, ROUNDS - 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_image_tells_its_size),
        cmocka_unit_test(only_code_that_the_gpu_can_run_is_found),
        cmocka_unit_test(a_fatbin_that_is_cut_short_has_no_code),
        cmocka_unit_test(damage_is_never_followed_out_of_the_image),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
