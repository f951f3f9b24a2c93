/* What a run wrote to one stream, as a set of lines. Lines that differ only in their numbers count
 * as one, since times and addresses change from run to run. */
#ifndef SWEEP_OUTPUT_H
#define SWEEP_OUTPUT_H

#include <jansson.h>
#include <stdbool.h>

enum { OUTPUT_LINE_SIZE = 512 };

struct output {
    json_t *lines; /* the first of each form, by that form and in their order */
    size_t length;
    char unfinished[OUTPUT_LINE_SIZE];
    char last[OUTPUT_LINE_SIZE];
};

void output_add(struct output *output, const char *bytes, size_t count);
void output_finish(struct output *output);

/* The first line that `other` lacks, and that holds one of the words in any letter case; or NULL.
 * `words` ends with NULL, or is NULL for any line. */
const char *find_new_line(const struct output *output, const struct output *other,
                          const char *const *words);

#endif
