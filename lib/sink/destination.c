#include "sink/destination.h"

#include "platform/lock.h"
#include "platform/output.h"
#include "platform/process.h"

#include <errno.h>
#include <strings.h>
#include <unistd.h>

const char *destination_parse(struct destination *destination, const char *target,
                              cucheck_format format)
{
    static const char *const words[] = {[TO_STDERR] = "stderr",
                                        [TO_STDOUT] = "stdout",
                                        [TO_SYSLOG] = "syslog",
                                        [TO_NOWHERE] = "none"};
    destination->kind = TO_STDERR;
    destination->format = format;
    if (!copy_trimmed(destination->pattern, sizeof destination->pattern, target))
        return "the path is longer than 4095 bytes";
    if (!destination->pattern[0])
        return NULL;
    for (unsigned kind = 0; kind < COUNT_OF(words); kind++) {
        if (strcasecmp(destination->pattern, words[kind]) == 0) {
            destination->kind = kind;
            return NULL;
        }
    }
    struct text unused = text_in(NULL, 0);
    if (!expand_process_pattern(destination->pattern, &unused))
        return "a % in the path must be followed by h, p, r or %";
    destination->kind = TO_FILE;
    return NULL;
}

/* Under the library's lock. Static, so that a report comes out with no memory left. */
static char record[MAX_FORMATTED];
static char path[PATH_MAX];

static size_t format_record(const cucheck_report *report, cucheck_format format,
                            enum text_style style, const char *first_line)
{
    struct text text = text_in(record, sizeof record);
    if (format == CUCHECK_FORMAT_JSON) {
        format_json(report, &text);
    } else if (format == CUCHECK_FORMAT_LINE) {
        format_summary(report, &text);
        text_add(&text, "\n");
    } else {
        if (first_line) {
            text_add_plain(&text, first_line);
            text_add(&text, "\n");
        }
        format_text(report, style, &text);
    }
    return text.length < sizeof record ? text.length : sizeof record - 1;
}

static void write_to_syslog(const cucheck_report *report, cucheck_format format)
{
    format_record(report, format, STYLE_ONE_LINE, NULL);
    record[strcspn(record, "\n")] = '\0';
    syslog_record(record);
}

static int write_to_stream(int descriptor, const cucheck_report *report, cucheck_format format)
{
    const enum text_style style = wants_colour(descriptor) ? STYLE_COLOUR : STYLE_PLAIN;
    const char *const first_line = descriptor == STDERR_FILENO ? report->legacy_line : NULL;
    return write_record(descriptor, record, format_record(report, format, style, first_line));
}

static int write_to_file(const struct destination *destination, const cucheck_report *report)
{
    struct text text = text_in(path, sizeof path);
    expand_process_pattern(destination->pattern, &text);
    if (text.length >= sizeof path)
        return ENAMETOOLONG;
    return append_record(path, record,
                         format_record(report, destination->format, STYLE_PLAIN, NULL));
}

void destination_write(const struct destination *destination, const cucheck_report *report)
{
    int error = 0;
    library_lock();
    if (destination->kind == TO_SYSLOG)
        write_to_syslog(report, destination->format);
    else if (destination->kind == TO_FILE)
        error = write_to_file(destination, report);
    else if (destination->kind == TO_STDOUT)
        error = write_to_stream(STDOUT_FILENO, report, destination->format);
    if (error)
        print_warning("cannot write the log %.300s: %s; the report follows here",
                      destination->kind == TO_FILE ? path : "stdout", strerror(error));
    if ((error || destination->kind == TO_STDERR) &&
        write_to_stream(STDERR_FILENO, report, destination->format) != 0)
        write_to_syslog(report, destination->format);
    library_unlock();
}
