#include "report/format.h"

void format_report(const cucheck_report *report, cucheck_format format, enum text_style style,
                   struct text *text)
{
    if (format == CUCHECK_FORMAT_JSON)
        format_json(report, text);
    else
        format_text(report, format == CUCHECK_FORMAT_LINE ? STYLE_SUMMARY : style, text);
}

size_t cucheck_format_report(const cucheck_report *report, cucheck_format format, char *buffer,
                             size_t size)
{
    struct text text = text_in(buffer, size);
    if (report)
        format_report(report, format, STYLE_PLAIN, &text);
    return text.length;
}
