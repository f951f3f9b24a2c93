#include "summary/fields.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>
#include <time.h>

const char *text_field(const json_t *object, const char *name)
{
    const char *const text = json_string_value(json_object_get(object, name));
    return text ? text : "";
}

bool field_is(const json_t *object, const char *name, const char *text)
{
    return strcmp(text_field(object, name), text) == 0;
}

bool flag_field(const json_t *object, const char *name)
{
    return json_is_true(json_object_get(object, name));
}

static int64_t scaled_field(const json_t *object, const char *name, int64_t scale)
{
    const json_t *const value = json_object_get(object, name);
    const double number = json_number_value(value) * (double)scale;
    return json_is_number(value) && number >= 0 && number < 1e18 ? (int64_t)number : UNKNOWN;
}

int64_t count_field(const json_t *object, const char *name)
{
    return scaled_field(object, name, 1);
}

int int_field(const json_t *object, const char *name)
{
    const int64_t number = count_field(object, name);
    return number <= INT_MAX ? (int)number : UNKNOWN;
}

int64_t duration_field(const json_t *object, const char *name)
{
    return scaled_field(object, name, SECOND);
}

int64_t time_field(const json_t *object, const char *name)
{
    struct tm parts = {0};
    const char *rest = strptime(text_field(object, name), "%Y-%m-%dT%H:%M:%S", &parts);
    if (!rest)
        return 0;
    int64_t time = timegm(&parts) * SECOND;
    rest += *rest == '.';
    for (int64_t unit = SECOND / 10; isdigit((unsigned char)*rest); unit /= 10)
        time += (*rest++ - '0') * unit;
    if (strptime(rest, "%z", &parts))
        time -= parts.tm_gmtoff * SECOND;
    return time > 0 ? time : 0;
}
