#ifndef TIMING_STATISTICS_H
#define TIMING_STATISTICS_H

#include <stddef.h>

void sort_samples(double *samples, size_t count);

/* These take sorted samples, at least one. */
double quantile(const double *samples, size_t count, double fraction);

/* Half the width of the median's 95% confidence interval. It assumes no distribution. */
double median_uncertainty(const double *samples, size_t count);

#endif
