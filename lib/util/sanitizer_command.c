#include "util/sanitizer_command.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { LONGEST_LINE = 800, MOST_FILTERS = 4, LONGEST_FILTER = 200 };

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

static bool is_made_of(const char *word, const char *characters)
{
    return *word && !word[strspn(word, characters)];
}

/* Would a report print it as it is? */
static bool is_printable(const char *word)
{
    struct text measure = text_in(NULL, 0);
    text_add_plain(&measure, word);
    return measure.length == strlen(word);
}

static void add_in_quotes(struct text *text, const char *word)
{
    text_add(text, "'");
    for (; *word; word++)
        if (*word == '\'')
            text_add(text, "'\\''");
        else
            text_add_bytes(text, word, 1);
    text_add(text, "'");
}

/* Three octal digits end an escape in every shell, which two hexadecimal ones do not. */
static void add_with_escapes(struct text *text, const char *word)
{
    text_add(text, "$'");
    for (const unsigned char *at = (const unsigned char *)word; *at; at++)
        text_printf(text, *at < ' ' || *at > '~' || strchr("'\\!", *at) ? "\\%03o" : "%c", *at);
    text_add(text, "'");
}

static void add_word(struct text *text, const char *word)
{
    text_add(text, " ");
    if (is_made_of(word, NAME_CHARACTERS "@%+=:,./-") && *word != '=') /* zsh expands that */
        text_add(text, word);
    else if (is_printable(word))
        add_in_quotes(text, word);
    else
        add_with_escapes(text, word);
}

/* A kernel is checked if any filter matches it, so all need one, or none may have one. */
static void add_filters(struct text *text, const char *const *symbols, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (count > MOST_FILTERS || !symbols[i] || !is_made_of(symbols[i], NAME_CHARACTERS "$."))
            return;
    for (size_t i = 0; i < count; i++) {
        char filter[sizeof "kne=" + LONGEST_FILTER];
        const bool is_whole = strlen(symbols[i]) <= LONGEST_FILTER;
        text_add(text, " --kernel-name");
        add_word(text, FORMAT(filter, "%s=%s", is_whole ? "kne" : "kns", symbols[i]));
    }
}

/* Each word ends in a zero. Returns the length of all, which is 0 if they cannot be read. */
static size_t read_words(int pid, char *words, size_t size)
{
    char path[32];
    const int saved_errno = errno;
    const int file = open(FORMAT(path, "/proc/%d/cmdline", pid), O_RDONLY | O_CLOEXEC);
    const ssize_t length = file < 0 ? 0 : read(file, words, size - 1);
    if (file >= 0)
        close(file);
    errno = saved_errno;
    words[length > 0 ? length : 0] = '\0';
    return length > 0 ? (size_t)length : 0;
}

/* The length of an option's name, if that suggests a password or the like; else 0. */
static size_t secret_name_in(const char *word)
{
    static const char *const endings[] = {"token", "secret", "password", "passwd", "key"};
    const size_t length = strcspn(word, "=");
    for (size_t i = 0; (*word == '-' || word[length]) && i < COUNT_OF(endings); i++)
        if (length >= strlen(endings[i]) &&
            starts_in_any_case(word + length - strlen(endings[i]), endings[i]))
            return length;
    return 0;
}

/* Reports end up in logs that others read. */
static void add_word_without_secret(struct text *text, const char *word, const char *previous)
{
    char masked[LONGEST_LINE];
    const size_t name = secret_name_in(word);
    const char *const scheme_end = strstr(word, "://");
    if ((secret_name_in(previous) && !strchr(previous, '=')) ||
        (scheme_end && strchr(scheme_end, '@')))
        word = "SECRET";
    else if (name && word[name])
        word = FORMAT(masked, "%.*s=SECRET", (int)name, word);
    add_word(text, word);
}

/* The runner of `pytest --cucheck` is told its tests over a pipe, and cannot be started by hand. */
static void add_words(struct text *text, const char *words, size_t length)
{
    const char *previous = "";
    for (const char *word = words; word < words + length; word += strlen(word) + 1) {
        if (strcmp(previous, "-m") == 0 && strcmp(word, "cucheck._runner") == 0) {
            text_add(text, " pytest TEST");
            return;
        }
        add_word_without_secret(text, word, previous);
        previous = word;
    }
}

/* A line that was cut would run something else, so it is given whole or not at all. */
static void add_program(struct text *text, int pid)
{
    char words[LONGEST_LINE + 1];
    char line[LONGEST_LINE];
    struct text quoted = text_in(line, sizeof line);
    const size_t length = read_words(pid, words, sizeof words);
    add_words(&quoted, words, length);
    if (quoted.length >= sizeof line) {
        quoted = text_in(line, sizeof line);
        add_word(&quoted, words);
        text_add(&quoted, " ARGUMENTS");
    }
    text_add(text, *words && quoted.length < sizeof line ? line : " PROGRAM");
}

void add_sanitizer_command(struct text *text, int pid, const char *tool, const char *const *symbols,
                           size_t count)
{
    text_printf(text, "compute-sanitizer --tool %s", tool);
    add_filters(text, symbols, count);
    add_program(text, pid);
}
