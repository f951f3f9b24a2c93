#include "summary/summary.h"

#include "command.h"
#include "summary/input.h"
#include "summary/process.h"

#include <getopt.h>
#include <stdlib.h>

int summary_main(int argc, char **argv)
{
    static const struct option options[] = {
        {"json", no_argument, NULL, 'j'}, {"help", no_argument, NULL, 'h'}, {0}};
    struct account_style style = {.with_threads = true, .is_from_logs = true};
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (option != 'j')
            return usage(option == 'h');
        style.as_json = true;
    }
    if (optind == argc) {
        complain("summary needs a job's logs: files, folders, or - for stdin");
        return usage(false);
    }

    struct input input = {.account = account_new()};
    for (int i = optind; i < argc; i++)
        read_path(&input, argv[i]);
    finish_input(&input);
    const bool has_lines = input.account->processes.count > 0;
    if (has_lines)
        account_print(input.account, &style, stdout);
    else if (!input.has_failed)
        complain("%s; `cucheck run --log DIR` writes a job's logs, and CUCHECK_FORMAT=json makes "
                 "reports that can be read here",
                 input.file_count ? "found no report or event in that" : "found no file there");
    account_free(input.account);
    return has_lines && !input.has_failed ? EXIT_SUCCESS : EXIT_FAILURE;
}
