/* Reading a report. The library owns it and its strings. One that a sink receives lasts until the
 * sink returns, and belongs to that thread: format it to keep it or to pass it on. */
#ifndef CUCHECK_REPORT_H
#define CUCHECK_REPORT_H

#include "status.h"

CUCHECK_BEGIN_C_

typedef struct cucheck_report cucheck_report;

/* The calling thread's latest report, or NULL. It lasts until the thread's next failure. A repeat
 * that a built-in sink folded has its status, site and message, but no causes and no stack. */
CUCHECK_API const cucheck_report *cucheck_last_report(void);

CUCHECK_API cucheck_library cucheck_report_library(const cucheck_report *report);
CUCHECK_API int cucheck_report_code(const cucheck_report *report);

typedef enum cucheck_text_field {
    CUCHECK_TEXT_CALL = 0,
    CUCHECK_TEXT_FILE = 1,
    CUCHECK_TEXT_FUNCTION = 2,
    CUCHECK_TEXT_MESSAGE = 3,
    CUCHECK_TEXT_HOST = 4,
    CUCHECK_TEXT_DEVICE_NAME = 5,
    CUCHECK_TEXT_EARLIER = 6, /* the earlier failure that this one follows */
    CUCHECK_TEXT_KERNEL = 7,  /* this and the next come from GPU core dumps */
    CUCHECK_TEXT_SOURCE = 8,
    CUCHECK_TEXT_CALLER = 9 /* under tracing: the module that made the driver call */
} cucheck_text_field;

/* Returns "" for what the report does not hold. */
CUCHECK_API const char *cucheck_report_text(const cucheck_report *report, cucheck_text_field field);

typedef enum cucheck_number_field {
    CUCHECK_NUMBER_LINE = 0,
    CUCHECK_NUMBER_TIME_US = 1, /* microseconds since 1970, UTC */
    CUCHECK_NUMBER_PID = 2,
    CUCHECK_NUMBER_THREAD = 3, /* the kernel's thread id */
    CUCHECK_NUMBER_RANK = 4,
    CUCHECK_NUMBER_COUNT = 5, /* above 1 for a folded repeat */
    CUCHECK_NUMBER_DEVICE = 6,
    CUCHECK_NUMBER_DEVICE_SM = 7,      /* 90 for sm_90 */
    CUCHECK_NUMBER_DRIVER_VERSION = 8, /* 13000 for CUDA 13.0 */
    CUCHECK_NUMBER_RUNTIME_VERSION = 9,
    CUCHECK_NUMBER_FREE_BYTES = 10, /* these two are set when memory is the cause */
    CUCHECK_NUMBER_TOTAL_BYTES = 11,
    CUCHECK_NUMBER_CONTEXT_FAULT = 12, /* the status of the fault that poisoned the context */
    CUCHECK_NUMBER_KERNEL_OFFSET = 13, /* this and the triples come from GPU core dumps */
    CUCHECK_NUMBER_GRID_DIM_X = 14,
    CUCHECK_NUMBER_GRID_DIM_Y = 15,
    CUCHECK_NUMBER_GRID_DIM_Z = 16,
    CUCHECK_NUMBER_BLOCK_DIM_X = 17,
    CUCHECK_NUMBER_BLOCK_DIM_Y = 18,
    CUCHECK_NUMBER_BLOCK_DIM_Z = 19,
    CUCHECK_NUMBER_BLOCK_IDX_X = 20,
    CUCHECK_NUMBER_BLOCK_IDX_Y = 21,
    CUCHECK_NUMBER_BLOCK_IDX_Z = 22,
    CUCHECK_NUMBER_THREAD_IDX_X = 23,
    CUCHECK_NUMBER_THREAD_IDX_Y = 24,
    CUCHECK_NUMBER_THREAD_IDX_Z = 25,
    CUCHECK_NUMBER_STACK_CUT = 26 /* 1 if the stack went on past the last frame; since 1.1 */
} cucheck_number_field;

/* Returns -1 for what the report does not hold. */
CUCHECK_API long long cucheck_report_number(const cucheck_report *report,
                                            cucheck_number_field field);

/* Causes are what the library observed; hints are advice and guesses. NULL past the last. */
CUCHECK_API const char *cucheck_report_cause(const cucheck_report *report, size_t index);
CUCHECK_API const char *cucheck_report_hint(const cucheck_report *report, size_t index);

/* Only the library makes these; later versions may append members. Unknown strings are "". */
typedef struct cucheck_frame {
    const char *function;
    const char *file;
    const char *module;
    unsigned long long offset; /* in the module, or in the kernel for device code */
    int line;                  /* 0 if unknown */
    int inlined;               /* into the next frame */
} cucheck_frame;

/* Innermost first; NULL past the last. The first call reads debug information. */
CUCHECK_API const cucheck_frame *cucheck_report_frame(const cucheck_report *report, size_t index);

/* A note points at another place that matters, such as where a buffer was freed. Only the library
 * makes these; later versions may append members. Since 1.1. */
typedef struct cucheck_note {
    const char *label; /* one word */
    const char *text;  /* may be "" */
    int stack_cut;     /* the stack went on past the note's last frame */
} cucheck_note;

/* NULL past the last note, and past a note's last frame. */
CUCHECK_API const cucheck_note *cucheck_report_note(const cucheck_report *report, size_t index);
CUCHECK_API const cucheck_frame *cucheck_report_note_frame(const cucheck_report *report,
                                                           size_t note, size_t index);

typedef enum cucheck_format {
    CUCHECK_FORMAT_TEXT = 0, /* several lines, each with its newline */
    CUCHECK_FORMAT_JSON = 1, /* one object and a newline */
    CUCHECK_FORMAT_LINE = 2  /* the first line, the causes and any guess at one; no newline */
} cucheck_format;

/* Like snprintf: writes at most `size` bytes, terminated, and returns the length of the whole. */
CUCHECK_API size_t cucheck_format_report(const cucheck_report *report, cucheck_format format,
                                         char *buffer, size_t size);

/* For the cucheck command of the same release. */
typedef void cucheck_frame_visitor_(const cucheck_frame *frame, int owner, void *data);
CUCHECK_API void cucheck_visit_stack_(const void *stack, int trims, cucheck_frame_visitor_ *visit,
                                      void *data);

CUCHECK_END_C_

#endif
