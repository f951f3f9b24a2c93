/* Reading the fields of a log's line. One that is missing or has another type is not known. */
#ifndef SUMMARY_FIELDS_H
#define SUMMARY_FIELDS_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

enum { UNKNOWN = -1 };

/* Times are microseconds since 1970, and 0 if they are not known. */
#define SECOND INT64_C(1000000)

/* "" if it is not known. */
const char *text_field(const json_t *object, const char *name);
bool field_is(const json_t *object, const char *name, const char *text);
bool flag_field(const json_t *object, const char *name);

/* These give UNKNOWN for a negative number too. */
int64_t count_field(const json_t *object, const char *name);
int int_field(const json_t *object, const char *name);
int64_t duration_field(const json_t *object, const char *name);

int64_t time_field(const json_t *object, const char *name);

#endif
