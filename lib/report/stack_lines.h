/* Which of a stack's frames are worth a line of text. JSON has all that the report kept. */
#ifndef REPORT_STACK_LINES_H
#define REPORT_STACK_LINES_H

#include "report/record.h"

/* From some frame on: show `shown` frames, then leave out `hidden`. */
struct stretch {
    size_t shown;
    size_t hidden;
    bool is_repeat; /* of those shown; else the hidden ones are a library's */
    size_t missing; /* among the hidden ones, but not in the report */
};

struct stretch next_stretch(const struct trail *trail, size_t first);

/* The innermost frame that has a line of the user's own, or NULL. */
const cucheck_frame *first_own_frame(const struct trail *trail);

/* The first with that label, or NULL. */
const struct note *find_note(const cucheck_report *report, const char *label);

/* The note on where that launch was put into its graph; or the same one. */
const struct note *capture_of(const cucheck_report *report, const struct note *launch);

/* The user's frame that made that note's launch, or put it into its graph; or NULL. */
const cucheck_frame *launching_frame(const cucheck_report *report, const char *label);

#endif
