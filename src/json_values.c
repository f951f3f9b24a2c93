#include "json_values.h"

#include "util/text.h"

#include <stdlib.h>
#include <time.h>

json_t *json_text(const char *bytes)
{
    struct text measured = text_in(NULL, 0);
    text_add_json(&measured, bytes);
    char *const quoted = malloc(measured.length + 1);
    struct text text = text_in(quoted, measured.length + 1);
    text_add_json(&text, bytes);
    json_t *const string = quoted ? json_loads(quoted, JSON_DECODE_ANY, NULL) : NULL;
    free(quoted);
    return string;
}

json_t *json_time(long long wall_us)
{
    const time_t seconds = wall_us > 0 ? wall_us / 1000000 : 0;
    struct tm utc = {0};
    char date[32] = "";
    gmtime_r(&seconds, &utc);
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%S", &utc);
    return json_sprintf("%s.%06lldZ", date, wall_us > 0 ? wall_us % 1000000 : 0);
}
