/* The places that a built-in sink writes to. */
#ifndef SINK_DESTINATION_H
#define SINK_DESTINATION_H

#include "report/record.h"

#include <limits.h>

enum destination_kind { TO_STDERR, TO_STDOUT, TO_SYSLOG, TO_NOWHERE, TO_FILE, TO_RUN };

struct destination {
    enum destination_kind kind;
    cucheck_format format;
    char pattern[PATH_MAX];
};

/* Returns NULL, or what is wrong with `target`; the destination is then stderr. */
const char *destination_parse(struct destination *destination, const char *target,
                              cucheck_format format);

/* Falls back on stderr, and from there on syslog, saying why. */
void destination_write(const struct destination *destination, const cucheck_report *report);

#endif
