#include "command.h"

#include <cucheck.h>

#include <getopt.h>
#include <stdlib.h>

/* Faults go to the log on stdout, and refusals to stderr. */
static int sort_report(const cucheck_report *report, void *log)
{
    if (cucheck_report_library(report) == CUCHECK_LIB_SELF) {
        complain("%s", cucheck_report_text(report, CUCHECK_TEXT_MESSAGE));
        return 0;
    }
    const cucheck_sink output = cucheck_log_sink(log);
    return output.write(report, output.data);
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

    cucheck_log *const log = cucheck_log_open("stdout", format);
    if (!log)
        return EXIT_FAILURE;
    int status = EXIT_SUCCESS;
    for (int i = optind; i < argc; i++)
        if (cucheck_report_dump(argv[i], -1, -1, &(cucheck_sink){sort_report, log}) != CUCHECK_OK)
            status = EXIT_FAILURE;
    cucheck_log_close(log);
    return status;
}
