#include "diagnose/phrases/sanitizer.h"

#include "util/sanitizer_command.h"

/* The pid may be of another namespace, and a stranger's command line is not to be offered. */
static int pid_if_present(const struct record *record, int pid)
{
    struct record_view view = {.record = record};
    read_host_ranges(&view, pid);
    const bool is_present = view.host_count > 0;
    close_view(&view);
    return is_present ? pid : 0;
}

void suggest_sanitizer(cucheck_report *report, const struct record *record, const char *purpose,
                       const char *symbol)
{
    char command[SANITIZER_COMMAND_SIZE];
    struct text text = text_in(command, sizeof command);
    if (!*symbol)
        return;
    /* With the cache on, the sanitizer sees no tensor's bounds. */
    if (record->follows_cache[PYTORCH])
        text_add(&text, "PYTORCH_NO_CUDA_MEMORY_CACHING=1 ");
    add_sanitizer_command(&text, pid_if_present(record, (int)report->numbers[CUCHECK_NUMBER_PID]),
                          "memcheck", &symbol, 1);
    report_add_hint(report, "%s, run: %s", purpose, command);
}
