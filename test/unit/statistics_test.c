#include "support/harness.h"

#include "timing/statistics.h"

TEST(quantiles_interpolate)
{
    double samples[] = {4, 1, 3, 2};
    sort_samples(samples, 4);
    assert_true(quantile(samples, 4, 0) == 1 && quantile(samples, 4, 0.5) == 2.5 &&
                quantile(samples, 4, 1) == 4);
    assert_true(quantile(samples, 1, 0.9) == 1 && median_uncertainty(samples, 1) == 0);
}

TEST(the_uncertainty_covers_the_true_median)
{
    uint64_t seed = 11;
    int covered = 0;
    for (int trial = 0; trial < 1000; trial++) {
        double samples[100];
        for (size_t i = 0; i < 100; i++)
            samples[i] = next_random(&seed) % 1001;
        sort_samples(samples, 100);
        const double off = quantile(samples, 100, 0.5) - 500;
        covered += (off < 0 ? -off : off) <= median_uncertainty(samples, 100);
    }
    assert_in_range(covered, 900, 985);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(quantiles_interpolate),
                                       cmocka_unit_test(the_uncertainty_covers_the_true_median)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
