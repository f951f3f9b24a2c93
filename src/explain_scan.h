/* Finding statuses in what people paste. */
#ifndef EXPLAIN_SCAN_H
#define EXPLAIN_SCAN_H

#include <cucheck.h>

#include <stdbool.h>

/* `library` is CUCHECK_LIB_INVALID for a number that could be any library's. */
typedef void status_visitor(cucheck_library library, int code, void *data);

/* Destroys `line`. A `query` is all that the user gave, so it may be as bare as "700"; a line of a
 * log must say that it is about CUDA. */
void scan_line(char *line, size_t length, bool query, status_visitor *visit, void *data);

/* Visits the status whose message, as CUDA or NCCL words it, is in `line`; false if none is. */
bool find_phrase(const char *line, status_visitor *visit, void *data);

#endif
