#include "doctor.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>

static const char *const severity_names[] = {
    [CUCHECK_SEVERITY_OK] = "ok",
    [CUCHECK_SEVERITY_WARNING] = "warning",
    [CUCHECK_SEVERITY_PROBLEM] = "problem",
};

void add_note(struct examination *examination, cucheck_severity severity, const char *topic,
              const char *fix, const char *format, ...)
{
    const size_t kept_for_problems = severity == CUCHECK_SEVERITY_PROBLEM ? 0 : 8;
    if (examination->count + kept_for_problems >= MAX_NOTES)
        return;
    struct note *const note = &examination->notes[examination->count++];
    note->severity = severity;
    FORMAT(note->topic, "%s", topic);
    FORMAT(note->fix, "%s", fix);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note->text, sizeof note->text, format, arguments);
    va_end(arguments);
}

const char *describe_outcome(const struct examination *examination, const struct outcome *outcome,
                             char *buffer, size_t size)
{
    if (outcome->end == TIMED_OUT)
        return format_into(buffer, size, "did not answer in %d s", examination->seconds);
    if (outcome->end == CRASHED)
        return format_into(buffer, size, "crashed: %s", strsignal(outcome->status));
    const char *line = strcasestr(outcome->output, "error");
    while (line && line > outcome->output && line[-1] != '\n')
        line--;
    line = line ? line : outcome->output;
    return format_into(buffer, size, "failed: %.*s", (int)strcspn(line, "\n"), line);
}

static void print_note(const struct note *note, bool json, bool first)
{
    char buffer[8 * sizeof *note];
    struct text text = text_in(buffer, sizeof buffer);
    if (json) {
        text_printf(&text, "%s{\"severity\":\"%s\",\"topic\":", first ? "" : ",",
                    severity_names[note->severity]);
        text_add_json(&text, note->topic);
        text_add(&text, ",\"text\":");
        text_add_json(&text, note->text);
        text_add(&text, ",\"fix\":");
        text_add_json(&text, note->fix);
        text_add(&text, "}");
    } else {
        text_printf(&text, "%-8s %-10s", severity_names[note->severity], note->topic);
        text_add_plain(&text, note->text);
        text_printf(&text, "%s", note->fix[0] ? "\n         fix:      " : "");
        text_add_plain(&text, note->fix);
        text_add(&text, "\n");
    }
    fputs(buffer, stdout);
}

static bool print_examination(const struct examination *examination, bool json)
{
    bool healthy = true;
    bool first = true;
    for (size_t i = 0; i < examination->count; i++)
        healthy &= examination->notes[i].severity != CUCHECK_SEVERITY_PROBLEM;
    if (json)
        printf("{\"version\":1,\"healthy\":%s,\"findings\":[", healthy ? "true" : "false");
    for (int severity = CUCHECK_SEVERITY_PROBLEM; severity >= 0; severity--) {
        for (size_t i = 0; i < examination->count; i++) {
            if ((int)examination->notes[i].severity != severity)
                continue;
            print_note(&examination->notes[i], json, first);
            first = false;
        }
    }
    puts(json ? "]}" : healthy ? "\nCUDA works here." : "\nFix the first problem first.");
    return healthy;
}

int doctor_main(int argc, char **argv)
{
    static const struct option options[] = {{"json", no_argument, NULL, 'j'},
                                            {"timeout", required_argument, NULL, 't'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    static struct examination examination = {.seconds = 60};
    bool json = false;
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (option == 'j') {
            json = true;
            continue;
        }
        if (option != 't')
            return usage(option == 'h');
        char *end = NULL;
        const long seconds = strtol(optarg, &end, 10);
        if (*end || seconds < 1 || seconds > 3600) {
            complain("--timeout takes whole seconds from 1 to 3600, not \"%s\"", optarg);
            return usage(false);
        }
        examination.seconds = (int)seconds;
    }
    if (optind < argc) {
        complain("doctor takes no argument such as \"%s\"", argv[optind]);
        return usage(false);
    }
    examine_driver(&examination);
    examine_toolkits(&examination);
    examine_compiler(&examination);
    return print_examination(&examination, json) ? EXIT_SUCCESS : EXIT_FAILURE;
}
