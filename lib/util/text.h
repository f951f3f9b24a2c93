/* Building text in a fixed buffer, with no allocation. */
#ifndef UTIL_TEXT_H
#define UTIL_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <strings.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* For "%d.%d", from a version of CUDA such as 13000. */
#define MAJOR_MINOR(version) (int)((version) / 1000), (int)((version) % 1000 / 10)

/* As with snprintf, `length` goes on counting once the buffer is full. */
struct text {
    char *buffer;
    size_t size;
    size_t length;
};

struct text text_in(char *buffer, size_t size);
void text_add(struct text *text, const char *string);
void text_add_bytes(struct text *text, const char *bytes, size_t count);
PRINTF_LIKE(2) void text_printf(struct text *text, const char *format, ...);

/* Other people's text: control characters and broken UTF-8 become escapes. */
void text_add_plain(struct text *text, const char *string);
void text_add_json(struct text *text, const char *string);

/* snprintf for callers that are content with a cut. Returns `buffer`. */
PRINTF_LIKE(3) const char *format_into(char *buffer, size_t size, const char *format, ...);
#define FORMAT(array, ...) format_into(array, sizeof(array), __VA_ARGS__)

/* Copies `string` without the white space around it. False if it does not fit. */
bool copy_trimmed(char *buffer, size_t size, const char *string);

/* "3 MiB", "1.5 GiB" */
struct size_text {
    char text[32];
};
struct size_text format_size(size_t bytes);

static inline bool starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

static inline bool starts_in_any_case(const char *string, const char *prefix)
{
    return strncasecmp(string, prefix, strlen(prefix)) == 0;
}

/* `string` may be NULL. */
static inline bool is_unset(const char *string)
{
    return !string || !string[strspn(string, " \t\r\n")];
}

static inline const char *file_name_of(const char *path)
{
    const char *const slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

#endif
