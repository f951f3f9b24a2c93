/* The fields of an event, which are left out when they are not known. */
#ifndef JOB_FIELDS_H
#define JOB_FIELDS_H

#include "json_values.h"

static inline void set_text(json_t *object, const char *key, const char *text)
{
    if (text && *text)
        json_object_set_new(object, key, json_text(text));
}

static inline void set_number(json_t *object, const char *key, long long number)
{
    if (number >= 0)
        json_object_set_new(object, key, json_integer(number));
}

#endif
