/* Values as a report writes them. Each is NULL only with no memory. */
#ifndef JSON_VALUES_H
#define JSON_VALUES_H

#include <jansson.h>

/* Any bytes as a string. Broken UTF-8 becomes U+FFFD. */
json_t *json_text(const char *bytes);

/* RFC 3339, UTC, from microseconds since 1970. */
json_t *json_time(long long wall_us);

#endif
