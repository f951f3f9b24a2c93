#include "summary/words.h"

#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>

struct phrase phrase(const char *format, ...)
{
    struct phrase result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

json_t *sentence(struct phrase words)
{
    char escaped[4 * sizeof words.text];
    struct text text = text_in(escaped, sizeof escaped);
    text_add_plain(&text, words.text);
    return must_have(json_string(escaped));
}

void put(json_t *object, const char *name, json_t *value)
{
    if (value)
        json_object_set_new(object, name, value);
}

const char *is_or_was(const struct list *members)
{
    bool have_ended = false;
    for (size_t i = 0; i < members->count; i++)
        have_ended |= member_at(members, i)->ending != NO_END;
    if (members->count == 1)
        return have_ended ? "was" : "is";
    return have_ended ? "were" : "are";
}

struct phrase name_duration(int64_t duration)
{
    const double seconds = (double)duration / SECOND;
    if (seconds < 0.01 && seconds > 0)
        return phrase("%.2g ms", seconds * 1000);
    if (seconds < 10)
        return phrase("%.2g s", seconds);
    if (seconds < 180)
        return phrase("%.0f s", seconds);
    return seconds < 3 * 3600 ? phrase("%.0f min", seconds / 60) : phrase("%.0f h", seconds / 3600);
}

struct phrase name_bytes(int64_t bytes)
{
    return bytes < 1 << 20 ? phrase("%" PRId64 " bytes", bytes)
                           : phrase("%s", format_size((size_t)bytes).text);
}

struct phrase name_signal(int signal)
{
    static const char *const names[] = {
        [SIGHUP] = "SIGHUP",   [SIGINT] = "SIGINT",   [SIGQUIT] = "SIGQUIT", [SIGILL] = "SIGILL",
        [SIGTRAP] = "SIGTRAP", [SIGABRT] = "SIGABRT", [SIGBUS] = "SIGBUS",   [SIGFPE] = "SIGFPE",
        [SIGKILL] = "SIGKILL", [SIGUSR1] = "SIGUSR1", [SIGSEGV] = "SIGSEGV", [SIGUSR2] = "SIGUSR2",
        [SIGPIPE] = "SIGPIPE", [SIGALRM] = "SIGALRM", [SIGTERM] = "SIGTERM", [SIGXCPU] = "SIGXCPU"};
    return (size_t)signal < COUNT_OF(names) && names[signal] ? phrase("%s", names[signal])
                                                             : phrase("signal %d", signal);
}

struct phrase at_line(const char *file, int line)
{
    if (!file)
        return (struct phrase){""};
    return line ? phrase(" at %s:%d", file_name_of(file), line)
                : phrase(" in %s", file_name_of(file));
}

struct phrase at_own_line(const struct stack *stack)
{
    const struct frame *const frame = own_frame(stack);
    return frame ? at_line(frame->file, frame->line) : (struct phrase){""};
}

struct phrase tell_ending(const struct member *member, const char *be)
{
    const struct process *const ender = member->ender;
    if (member->ending == NO_END)
        return member->main->asked_to_end
                   ? phrase("%ssent %s", be, name_signal(member->main->asked_to_end).text)
                   : phrase("left no end");
    if (ender->signal)
        return phrase("%s%s by %s", be, member->ending == KILLED ? "killed" : "ended",
                      name_signal(ender->signal).text);
    const struct phrase after =
        member->main->asked_to_end
            ? phrase(" after %s", name_signal(member->main->asked_to_end).text)
            : (struct phrase){""};
    if (member->ending == VANISHED)
        return phrase("ended with no known status%s", after.text);
    return phrase("exited with %d%s", ender->exit_status, after.text);
}

struct phrase tell_place(const struct list *members)
{
    const struct member *const first = member_at(members, 0);
    const struct process *const main = first->main;
    const char *const be = is_or_was(members);
    const bool have_ended = be[0] == 'w';
    if (main->threads && main->threads->where)
        return phrase("%s %sin %s", be, have_ended ? "last seen " : "", main->threads->where);
    if (main->state.waiting_in)
        return phrase("%s in %s", be, main->state.waiting_in);
    if (first->idle == UNKNOWN)
        return phrase("%s in an unknown place", be);
    return phrase("%s queued no GPU work for %s",
                  have_ended            ? "had"
                  : members->count == 1 ? "has"
                                        : "have",
                  name_duration(first->idle).text);
}
