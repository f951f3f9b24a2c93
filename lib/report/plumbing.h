/* A recorded stack starts in the driver's caller. The frames between that and the user's own line
 * are left out: the runtime, a kernel's stub, a library's insides. */
#ifndef REPORT_PLUMBING_H
#define REPORT_PLUMBING_H

#include "symbols/names.h"
#include "util/library_files.h"

bool is_runtime_frame(const cucheck_frame *frame);
bool is_script_frame(const cucheck_frame *frame);

/* Of Python itself, of an installed package, or of code that one generated. */
bool is_packages_frame(const cucheck_frame *frame);

/* A frame in a library's file, in a module of the system or of NVIDIA's, or in what nvcc wrote. */
bool is_library_frame(const cucheck_frame *frames, size_t index);

struct trimming {
    size_t leading;     /* frames still to leave out */
    size_t unexplained; /* frames with no source that may still be shown */
};

/* `kernel` is the bare name of the one that was launched, or NULL. */
struct trimming plan_trimming(const struct saved_stack *stack, const char *kernel, bool is_brief);

/* Give it the frames in their order. */
bool is_trimmed(struct trimming *trimming, const cucheck_frame *frame);

#endif
