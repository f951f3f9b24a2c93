/* The guard's parts that need no driver, and the command that its reports offer. */
#include "support/harness.h"

#include "agent/guard/contexts.h"
#include "agent/guard/sampling.h"
#include "util/sanitizer_command.h"

#include <unistd.h>

enum { OLD_DRIVER, HOPPER, BLACKWELL };

static CUresult tell_attribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    if ((int)attribute != CU_DEVICE_ATTRIBUTE_MEM_DECOMPRESS_ALGORITHM_MASK)
        *value = 1;
    else if (device == OLD_DRIVER)
        return CUDA_ERROR_INVALID_VALUE;
    else
        *value = device == BLACKWELL ? 7 : 0;
    return CUDA_SUCCESS;
}

TEST(pages_can_be_decompressed_into_only_where_the_gpu_does_that)
{
    const struct driver driver = {.device_attribute = tell_attribute};
    assert_int_equal(describe_pages(&driver, BLACKWELL).allocFlags.usage,
                     CU_MEM_CREATE_USAGE_HW_DECOMPRESS);
    assert_int_equal(describe_pages(&driver, HOPPER).allocFlags.usage, 0);
    assert_int_equal(describe_pages(&driver, OLD_DRIVER).allocFlags.usage, 0);
}

static int count_samples(uint32_t site, int requests)
{
    int samples = 0;
    while (requests-- > 0)
        samples += should_sample(site);
    return samples;
}

TEST(a_pause_does_not_use_up_a_sites_samples)
{
    const double hour_ms = 3600e3;
    charge_sampling(hour_ms);
    assert_int_equal(count_samples(1, 3000), 0);
    charge_sampling(-hour_ms);
    assert_int_equal(count_samples(1, 100), 8);
}

static const char *command_for(int pid, const char *const *symbols, size_t count)
{
    static char command[SANITIZER_COMMAND_SIZE];
    struct text text = text_in(command, sizeof command);
    add_sanitizer_command(&text, pid, "racecheck", symbols, count);
    assert_true(text.length < sizeof command);
    return command + strlen("compute-sanitizer --tool racecheck ");
}

TEST(a_command_is_narrowed_to_all_of_the_kernels_or_to_none)
{
    char long_name[1000] = "";
    memset(long_name, 'k', sizeof long_name - 1);
    const char *const symbols[] = {"_Z1av", "b$1", "", long_name, "c", "d", "e", "f"};
    assert_string_equal(command_for(0, symbols, 2),
                        "--kernel-name kne=_Z1av --kernel-name 'kne=b$1' PROGRAM");
    assert_string_equal(command_for(0, symbols, 3), "PROGRAM");
    assert_string_equal(command_for(0, symbols + 3, 5), "PROGRAM");
    assert_true(starts_with(command_for(0, symbols + 3, 1), "--kernel-name kns=kkk"));
    assert_non_null(strstr(command_for(getpid(), NULL, 0), "guard_test"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pages_can_be_decompressed_into_only_where_the_gpu_does_that),
        cmocka_unit_test(a_pause_does_not_use_up_a_sites_samples),
        cmocka_unit_test(a_command_is_narrowed_to_all_of_the_kernels_or_to_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
