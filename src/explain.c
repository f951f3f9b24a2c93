#include "command.h"
#include "explain_scan.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

struct shown {
    size_t count;
    size_t unknown_count;
    const char *lines[1024]; /* one for each status in the tables, and room to spare */
};

static bool is_known(cucheck_library library, int code)
{
    const char *const name = cucheck_name(library, code);
    return name != cucheck_name(CUCHECK_LIB_INVALID, 0) &&
           cucheck_find_status(name, NULL) == library;
}

static void show(cucheck_library library, int code, struct shown *shown)
{
    const char *const line = cucheck_string(library, code);
    for (size_t i = 0; i < shown->count; i++)
        if (shown->lines[i] == line)
            return;
    if (shown->count == COUNT_OF(shown->lines))
        return;
    printf("%s%s: %s\n  class: %s\n  hint:  %s\n", shown->count ? "\n" : "",
           cucheck_library_name(library), line, cucheck_class_name(cucheck_classify(library, code)),
           cucheck_hint(library, code));
    shown->lines[shown->count++] = line;
}

static void explain(cucheck_library library, int code, void *data)
{
    const size_t most_complaints = 5;
    struct shown *const shown = data;
    const bool any_library = library == CUCHECK_LIB_INVALID;
    const int last = any_library ? CUCHECK_LIB_LAST_ : library;
    bool known = false;
    for (int each = any_library ? CUCHECK_LIB_CUDA : library; each <= last; each++) {
        /* A bare number is not worth a row that holds only a name. */
        const bool is_explained =
            cucheck_classify((cucheck_library)each, code) != CUCHECK_CLASS_UNKNOWN;
        if ((is_explained || !any_library) && is_known((cucheck_library)each, code)) {
            show((cucheck_library)each, code, shown);
            known = true;
        }
    }
    if (!known && shown->unknown_count++ < most_complaints)
        complain("%s has no status %d that this version knows",
                 any_library ? "CUDA" : cucheck_library_name(library), code);
}

static bool explain_arguments(int count, char **arguments, struct shown *shown)
{
    char *joined = NULL;
    size_t length = 0;
    FILE *const stream = open_memstream(&joined, &length);
    if (!stream)
        return false;
    for (int i = 0; i < count; i++)
        fprintf(stream, "%s ", arguments[i]);
    const bool complete = fclose(stream) == 0;
    if (complete)
        scan_line(joined, length, true, explain, shown);
    free(joined);
    return complete;
}

static bool is_blank(const char *line)
{
    return line[strspn(line, " \t\r\n")] == '\0';
}

/* A log of one line is read like an argument, so the first line waits to see if it is alone. */
static bool explain_input(struct shown *shown)
{
    char *first = NULL;
    char *line = NULL;
    size_t first_length = 0;
    size_t capacity = 0;
    size_t lines = 0;
    for (ssize_t length; (length = getline(&line, &capacity, stdin)) >= 0;) {
        if (strlen(line) == (size_t)length && is_blank(line))
            continue;
        if (++lines == 1) {
            first = line;
            first_length = (size_t)length;
            line = NULL;
            capacity = 0;
            continue;
        }
        if (lines == 2)
            scan_line(first, first_length, false, explain, shown);
        scan_line(line, (size_t)length, false, explain, shown);
    }
    if (lines == 1)
        scan_line(first, first_length, true, explain, shown);
    free(first);
    free(line);
    return feof(stdin);
}

int explain_main(int argc, char **argv)
{
    /* No getopt: a pasted line may start with a dash. */
    if (argc == 2 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0))
        return usage(true);
    if (argc == 1 && isatty(STDIN_FILENO)) {
        complain("explain needs a status, or a log on stdin");
        return usage(false);
    }
    struct shown shown = {0};
    const bool from_input = argc == 1 || (argc == 2 && strcmp(argv[1], "-") == 0);
    if (!(from_input ? explain_input(&shown) : explain_arguments(argc - 1, argv + 1, &shown))) {
        complain("cannot read the input: %s", strerror(errno));
        return EXIT_FAILURE;
    }
    if (shown.count == 0 && shown.unknown_count == 0)
        complain(
            "found no CUDA status in that; give a number (700, cufft 8), a name, or a log line");
    return shown.count ? EXIT_SUCCESS : EXIT_FAILURE;
}
