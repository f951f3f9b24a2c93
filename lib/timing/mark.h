/* A driver event that follows its stream from context to context. Zero-initialise it.
 * These functions return the driver's status, and report nothing. */
#ifndef TIMING_MARK_H
#define TIMING_MARK_H

#include "timing/place.h"

struct mark {
    struct context context;
    CUevent handle;
};

/* Makes the event ahead of time, so that recording it adds nothing to a lap. */
CUresult mark_prepare(struct mark *mark, const struct context *context);
CUresult mark_record(struct mark *mark, const struct place *place, unsigned flags);
void mark_release(struct mark *mark);

/* For recorded marks whose context lives. Without `wait`, they may return CUDA_ERROR_NOT_READY. */
CUresult mark_reached(const struct mark *mark, bool wait);
CUresult marks_elapsed(const struct mark *start, const struct mark *end, bool wait, double *ms);

/* The same, for marks that have been reached. */
CUresult marks_difference(const struct mark *start, const struct mark *end, double *ms);

#endif
