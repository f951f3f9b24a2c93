#include "sweep/output.h"

#include "json_values.h"
#include "util/text.h"

#include <ctype.h>

enum { MOST_LINES = 20000 };

static void find_form(const char *line, char form[OUTPUT_LINE_SIZE])
{
    while (*line) {
        if (starts_with(line, "0x"))
            line += 2 + strspn(line + 2, "0123456789abcdefABCDEF");
        else if (isdigit((unsigned char)*line))
            line += strspn(line, "0123456789e");
        else if (strchr(" \t.,+-", *line))
            line++;
        else
            *form++ = *line++;
    }
    *form = '\0';
}

void output_finish(struct output *output)
{
    char form[OUTPUT_LINE_SIZE];
    output->unfinished[output->length] = '\0';
    output->length = 0;
    if (is_unset(output->unfinished))
        return;
    copy_trimmed(output->last, sizeof output->last, output->unfinished);
    find_form(output->last, form);
    if (!output->lines)
        output->lines = json_object();
    if (!json_object_get(output->lines, form) && json_object_size(output->lines) < MOST_LINES)
        json_object_set_new_nocheck(output->lines, form, json_text(output->last));
}

void output_add(struct output *output, const char *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (bytes[i] == '\n' || bytes[i] == '\r')
            output_finish(output);
        else if (bytes[i] && output->length < sizeof output->unfinished - 1)
            output->unfinished[output->length++] = bytes[i];
    }
}

static bool holds_any(const char *line, const char *const *words)
{
    for (; *words; words++)
        if (**words && strcasestr(line, *words))
            return true;
    return false;
}

const char *find_new_line(const struct output *output, const struct output *other,
                          const char *const *words)
{
    const char *form = NULL;
    const json_t *line = NULL;
    json_object_foreach(output->lines, form,
                        line) if (!json_object_get(other->lines, form) &&
                                  (!words || holds_any(json_string_value(line),
                                                       words))) return json_string_value(line);
    return NULL;
}
