/* Reading a file whose name came from a dump or a record, and so could be anything's. */
#ifndef OS_WHOLE_FILE_H
#define OS_WHOLE_FILE_H

#include <stddef.h>

struct whole_file {
    char *text; /* for the caller to free, with a zero after it; or NULL */
    size_t size;
};

/* Only a regular file, of up to 64 MiB. */
struct whole_file read_whole_file(const char *path);

/* The start of a line, counted from 1; NULL if the text is NULL or has no such line. */
const char *find_line(const char *text, long number);

#endif
