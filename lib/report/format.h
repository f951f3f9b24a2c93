#ifndef REPORT_FORMAT_H
#define REPORT_FORMAT_H

#include "report/record.h"

enum text_style {
    STYLE_PLAIN,
    STYLE_COLOUR,
    STYLE_ONE_LINE, /* everything, with no newline */
    STYLE_SUMMARY   /* CUCHECK_FORMAT_LINE */
};

void format_text(const cucheck_report *report, enum text_style style, struct text *text);
void format_json(const cucheck_report *report, struct text *text);

/* `style` is for CUCHECK_FORMAT_TEXT. */
void format_report(const cucheck_report *report, cucheck_format format, enum text_style style,
                   struct text *text);

#endif
