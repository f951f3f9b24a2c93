#include "timing/statistics.h"

#include <stdlib.h>

static int ascending(const void *left, const void *right)
{
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a > b) - (a < b);
}

void sort_samples(double *samples, size_t count)
{
    qsort(samples, count, sizeof *samples, ascending);
}

double quantile(const double *samples, size_t count, double fraction)
{
    const double position = fraction * (double)(count - 1);
    const size_t below = (size_t)position;
    const size_t above = below + 1 < count ? below + 1 : below;
    return samples[below] + (position - (double)below) * (samples[above] - samples[below]);
}

double median_uncertainty(const double *samples, size_t count)
{
    /* The median's rank is binomial: two standard deviations are sqrt(count) ranks. */
    size_t reach = 1;
    while (reach * reach < count)
        reach++;
    const size_t middle = count / 2;
    const size_t low = middle > reach ? middle - reach : 0;
    const size_t high = middle + reach < count ? middle + reach : count - 1;
    return (samples[high] - samples[low]) / 2;
}
