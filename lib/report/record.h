/* The record of one failure. It has a fixed size, so that building it needs no memory. */
#ifndef REPORT_RECORD_H
#define REPORT_RECORD_H

#include "platform/stack.h"
#include "platform/text.h"

#include <cucheck/report.h>
#include <cucheck/site.h>

#include <stdarg.h>

enum {
    TEXT_FIELD_COUNT = CUCHECK_TEXT_CALLER + 1,
    NUMBER_FIELD_COUNT = CUCHECK_NUMBER_THREAD_IDX_Z + 1,
    MAX_REMARKS = 6,
    MAX_FRAMES = 96,
    MAX_STRING = 2048, /* longer strings are cut, and say so */
    REPORT_SPACE = 32768,
    /* Every byte may become a six-byte escape, and every frame has its labels. */
    MAX_FORMATTED = 8 * REPORT_SPACE
};

enum origin {
    ORIGIN_CALL,         /* a checked call */
    ORIGIN_EARLIER_CALL, /* an unchecked one, noticed before a launch */
    ORIGIN_KERNEL,       /* a GPU core dump */
    ORIGIN_TRACE,        /* the driver's log, as it is written */
    ORIGIN_REPEAT        /* the count of a folded failure */
};

struct remarks {
    size_t count;
    const char *items[MAX_REMARKS];
};

struct cucheck_report {
    cucheck_library library;
    int code;
    enum origin origin;
    const char *texts[TEXT_FIELD_COUNT];
    long long numbers[NUMBER_FIELD_COUNT];
    struct remarks causes;
    struct remarks hints;
    const char *legacy_line; /* what the old helper macro would have printed, or NULL */
    struct stack unnamed;    /* turned into `frames` when someone asks */
    size_t frame_count;
    cucheck_frame frames[MAX_FRAMES];
    size_t used;
    char space[REPORT_SPACE];
};

/* Starts a report with its status, site, time and process. */
void report_begin(cucheck_report *report, cucheck_library library, int code,
                  const cucheck_site *site);

/* These copy their strings. */
const char *report_keep(cucheck_report *report, const char *string);
void report_set_text(cucheck_report *report, cucheck_text_field field, const char *string);
__attribute__((format(printf, 2, 0))) const char *
report_keep_formatted(cucheck_report *report, const char *format, va_list arguments);
PRINTF_LIKE(2) void report_add_cause(cucheck_report *report, const char *format, ...);
PRINTF_LIKE(2) void report_add_hint(cucheck_report *report, const char *format, ...);

/* False once the report is full. */
bool report_add_frame(cucheck_report *report, const cucheck_frame *frame);

enum text_style { STYLE_PLAIN, STYLE_COLOUR, STYLE_ONE_LINE };

void format_text(const cucheck_report *report, enum text_style style, struct text *text);
void format_summary(const cucheck_report *report, struct text *text);
void format_json(const cucheck_report *report, struct text *text);

/* "2026-01-31T12:00:00.000000Z" */
void format_time(const cucheck_report *report, struct text *text);

#endif
