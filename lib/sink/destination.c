#include "sink/destination.h"

#include "os/output.h"
#include "os/process.h"
#include "os/settings.h"
#include "protocol/notice.h"
#include "report/format.h"
#include "util/messages.h"

#include <errno.h>
#include <strings.h>
#include <sys/mman.h>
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

/* Never on the heap, so that a report comes out with no memory left. */
struct record {
    struct text text;
    char usual[16384];
};

static void release(struct record *record)
{
    if (record->text.buffer != record->usual)
        munmap(record->text.buffer, record->text.size);
}

static bool wants_colour(int descriptor)
{
    const char *const no_colour = environment("NO_COLOR");
    const char *const terminal = environment("TERM");
    return isatty(descriptor) && !(no_colour && *no_colour) &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}

struct wording {
    const cucheck_report *report;
    cucheck_format format;
    enum text_style style;
    const char *first_line;
};

static void word(const struct wording *wording, struct text *text)
{
    if (wording->first_line && wording->format == CUCHECK_FORMAT_TEXT) {
        text_add_plain(text, wording->first_line);
        text_add(text, "\n");
    }
    format_report(wording->report, wording->format, wording->style, text);
    if (wording->format == CUCHECK_FORMAT_LINE)
        text_add(text, "\n");
}

static void compose(struct record *record, const struct wording *wording)
{
    static const char cut_mark[] = " [cut]\n";
    record->text = text_in(record->usual, sizeof record->usual);
    word(wording, &record->text);
    const size_t size = record->text.length + 1;
    if (size <= sizeof record->usual)
        return;
    char *const larger =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (larger == MAP_FAILED) {
        record->text.length = sizeof record->usual - sizeof cut_mark;
        text_add(&record->text, cut_mark);
    } else {
        record->text = text_in(larger, size);
        word(wording, &record->text);
    }
}

/* The program has had the report in its own way, so a copy that is lost needs no other. */
static void copy_to_run(const cucheck_report *report)
{
    __attribute__((cleanup(release))) struct record record;
    compose(&record, &(struct wording){report, CUCHECK_FORMAT_JSON, STYLE_PLAIN, NULL});
    const char *const name = environment(RUN_VARIABLE);
    const int link = name ? connect_to(name) : -1;
    if (link < 0)
        return;
    TEMP_FAILURE_RETRY(send(link, record.text.buffer, record.text.length, MSG_NOSIGNAL));
    close(link);
}

/* `path` is for TO_FILE. Returns 0 or an errno value. */
static int write_to(enum destination_kind kind, const char *path, const cucheck_report *report,
                    cucheck_format format)
{
    const int stream = kind == TO_STDOUT ? STDOUT_FILENO : STDERR_FILENO;
    struct wording wording = {report, format, STYLE_PLAIN,
                              kind == TO_STDERR ? report->legacy_line : NULL};
    if (kind == TO_SYSLOG)
        wording.style = STYLE_ONE_LINE;
    else if (kind != TO_FILE && wants_colour(stream))
        wording.style = STYLE_COLOUR;
    __attribute__((cleanup(release))) struct record record;
    compose(&record, &wording);
    char *const bytes = record.text.buffer;
    if (kind == TO_FILE)
        return append_record(path, bytes, record.text.length);
    if (kind != TO_SYSLOG && report->has_deadline)
        return write_record_in_time(stream, bytes, record.text.length);
    if (kind != TO_SYSLOG)
        return write_record(stream, bytes, record.text.length);
    bytes[strcspn(bytes, "\n")] = '\0';
    syslog_record(bytes);
    return 0;
}

void destination_write(const struct destination *destination, const cucheck_report *report)
{
    const enum destination_kind kind = destination->kind;
    if (kind == TO_RUN)
        copy_to_run(report);
    if (kind == TO_RUN || kind == TO_NOWHERE)
        return;
    char path[PATH_MAX];
    struct text name = text_in(path, sizeof path);
    expand_process_pattern(destination->pattern, &name);
    int error = name.length < sizeof path ? write_to(kind, path, report, destination->format)
                                          : ENAMETOOLONG;
    if (error && kind != TO_STDERR) {
        print_warning("cannot write the log %.300s: %s; the report follows here", path,
                      error == EAGAIN ? "its reader has stopped" : strerror(error));
        error = write_to(TO_STDERR, NULL, report, destination->format);
    }
    if (error)
        write_to(TO_SYSLOG, NULL, report, destination->format);
}
