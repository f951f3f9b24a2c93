/* A report's fields, one row each. Both formats are written from these rows, in their order. */
#ifndef REPORT_FIELDS_H
#define REPORT_FIELDS_H

#include "report/record.h"

enum field_kind {
    FIELD_TEXT,    /* texts[index] */
    FIELD_DERIVED, /* index is an enum derived */
    FIELD_CODE,
    FIELD_NUMBER, /* numbers[index], as are the next four */
    FIELD_VERSION,
    FIELD_TRIPLE,
    FIELD_TIME,
    FIELD_FLAG,
    FIELD_CAUSES,
    FIELD_HINTS,
    FIELD_NOTES,
    FIELD_STACK
};

enum derived { DERIVED_ORIGIN, DERIVED_LIBRARY, DERIVED_NAME, DERIVED_CLASS, DERIVED_DESCRIPTION };

enum {
    ALWAYS = 1,     /* in JSON even if unknown */
    IN_SUMMARY = 2, /* in CUCHECK_FORMAT_LINE */
    IN_REPEAT = 4,  /* in the text of a folded count */
    WITH_DEVICE = 8 /* in text only if the device is known */
};

struct field {
    const char *json;
    enum field_kind kind;
    int index;
    unsigned flags;
    const char *label;  /* of its line in text, which neighbours may share; NULL for none */
    const char *prefix; /* before its value there */
};

/* Ends with a row whose `json` is NULL. */
extern const struct field fields[];

/* For FIELD_TEXT and FIELD_DERIVED. */
const char *field_text(const struct field *field, const cucheck_report *report);

/* "2026-01-31T12:00:00.000000Z" */
void format_time(long long us, struct text *text);

#endif
