/* Python's tables from an instruction to its line. */
#ifndef UTIL_PYTHON_LINES_H
#define UTIL_PYTHON_LINES_H

#include <stddef.h>
#include <stdint.h>

struct line_table {
    const uint8_t *bytes;
    size_t size;
    int32_t first_line;
};

/* For Python 3.MINOR, and an offset in bytes. 0 if the instruction has no line. */
int find_python_line(const struct line_table *table, int minor, int64_t offset);

#endif
