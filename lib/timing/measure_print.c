#include "timing/sized.h"
#include "util/text.h"

#include <cucheck/measure.h>

int cucheck_measure_print_(FILE *file, const char *label, const cucheck_measure_result *result,
                           size_t size)
{
    if (!file || !result)
        return EOF;
    cucheck_measure_result shown;
    copy_sized(&shown, sizeof shown, result, size);
    const double scale = shown.median_ms < 1 ? 1e3 : 1;

    char figures[512];
    struct text text = text_in(figures, sizeof figures);
    text_printf(&text, "%.2f %s (min %.2f, p10 %.2f, p90 %.2f, noise %.1f%%, %d samples)",
                shown.median_ms * scale, shown.median_ms < 1 ? "us" : "ms", shown.min_ms * scale,
                shown.p10_ms * scale, shown.p90_ms * scale, shown.noise * 100, shown.samples);
    if (shown.bytes_per_s > 0)
        text_printf(&text, ", %.1f GB/s", shown.bytes_per_s / 1e9);
    if (shown.operations_per_s > 0)
        text_printf(&text, ", %.1f Gop/s", shown.operations_per_s / 1e9);
    if (!shown.gated)
        text_add(&text, "; not gated, so the launch is included");
    if (!shown.settled)
        text_add(&text, "; did not settle");
    return fprintf(file, "%s%s%s\n", label ? label : "", label ? ": " : "", figures) < 0 ? EOF : 0;
}
