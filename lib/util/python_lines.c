#include "util/python_lines.h"

/* Pairs of a length in bytes and a step in lines. */
static int64_t find_in_pairs(const struct line_table *table, int64_t offset)
{
    enum { NO_LINE = -128 };
    int64_t line = table->first_line;
    for (size_t i = 0; i + 1 < table->size; i += 2) {
        const int step = table->bytes[i + 1] - (table->bytes[i + 1] < 128 ? 0 : 256);
        line += step == NO_LINE ? 0 : step;
        offset -= table->bytes[i];
        if (offset < 0)
            return step == NO_LINE ? 0 : line;
    }
    return 0;
}

/* Six bits a byte, lowest first, with the sign in the lowest of all. */
static int64_t read_step(const struct line_table *table, size_t at)
{
    uint64_t bits = 0;
    for (unsigned shift = 0; at < table->size && shift < 32; at++, shift += 6) {
        bits |= (uint64_t)(table->bytes[at] & 63U) << shift;
        if (!(table->bytes[at] & 64U))
            break;
    }
    return bits & 1U ? -(int64_t)(bits >> 1U) : (int64_t)(bits >> 1U);
}

/* Only an entry's first byte has its top bit set. It holds a form and a count of instructions. */
static int64_t find_in_entries(const struct line_table *table, int64_t offset)
{
    enum { SAME_LINE = 10, NO_COLUMNS = 13, NO_LINE = 15 };
    int64_t line = table->first_line;
    for (size_t i = 0; i < table->size; i++) {
        if (!(table->bytes[i] & 128U))
            continue;
        const int form = (int)(table->bytes[i] >> 3U & 15U);
        if (form > SAME_LINE && form != NO_LINE)
            line += form < NO_COLUMNS ? form - SAME_LINE : read_step(table, i + 1);
        offset -= 2 * (int64_t)((table->bytes[i] & 7U) + 1);
        if (offset < 0)
            return form == NO_LINE ? 0 : line;
    }
    return 0;
}

int find_python_line(const struct line_table *table, int minor, int64_t offset)
{
    int64_t line = table->first_line;
    if (offset >= 0)
        line = minor == 10 ? find_in_pairs(table, offset) : find_in_entries(table, offset);
    return line > 0 && line <= INT32_MAX ? (int)line : 0;
}
