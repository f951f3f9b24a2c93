/* Writing whole records. */
#ifndef PLATFORM_OUTPUT_H
#define PLATFORM_OUTPUT_H

#include "platform/text.h"

/* Each returns 0 or an errno value, raises no signal, and keeps other libcucheck writers out. */
int write_record(int descriptor, const char *bytes, size_t count);
int append_record(const char *path, const char *bytes, size_t count);

void syslog_record(const char *line);

bool wants_colour(int descriptor);

/* One line on stderr, about the library's own set-up. */
PRINTF_LIKE(1) void print_warning(const char *format, ...);

#endif
