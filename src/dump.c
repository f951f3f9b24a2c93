#include "command.h"

#include <cucheck.h>

#include <getopt.h>
#include <stdlib.h>
#include <unistd.h>

/* A log adds colour, but takes a failed write as its own affair. Through stdio, main sees it. */
struct output {
    cucheck_format format;
    cucheck_log *terminal;
};

/* Faults go to stdout, and refusals to stderr. */
static int sort_report(const cucheck_report *report, void *data)
{
    if (cucheck_report_library(report) == CUCHECK_LIB_SELF &&
        cucheck_report_code(report) == CUCHECK_ERROR_BAD_DUMP) {
        complain("%s", cucheck_report_text(report, CUCHECK_TEXT_MESSAGE));
        return 0;
    }
    const struct output *const output = data;
    if (output->terminal) {
        const cucheck_sink sink = cucheck_log_sink(output->terminal);
        return sink.write(report, sink.data);
    }
    const size_t size = cucheck_format_report(report, output->format, NULL, 0) + 1;
    char *const text = malloc(size);
    if (!text) {
        complain("there is no memory for a report");
        exit(EXIT_FAILURE);
    }
    cucheck_format_report(report, output->format, text, size);
    fputs(text, stdout);
    free(text);
    return 0;
}

int dump_main(int argc, char **argv)
{
    static const struct option options[] = {
        {"json", no_argument, NULL, 'j'}, {"help", no_argument, NULL, 'h'}, {0}};
    cucheck_format format = CUCHECK_FORMAT_TEXT;
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (option != 'j')
            return usage(option == 'h');
        format = CUCHECK_FORMAT_JSON;
    }
    if (optind == argc) {
        complain("dump needs the file of a GPU core dump");
        return usage(false);
    }

    struct output output = {format,
                            isatty(STDOUT_FILENO) ? cucheck_log_open("stdout", format) : NULL};
    int status = EXIT_SUCCESS;
    for (int i = optind; i < argc; i++)
        if (cucheck_report_dump(argv[i], -1, -1, &(cucheck_sink){sort_report, &output}) !=
            CUCHECK_OK)
            status = EXIT_FAILURE;
    cucheck_log_close(output.terminal);
    return status;
}
