#include "sweep/replay.h"

#include "util/text.h"

#include <ctype.h>
#include <stdlib.h>

static bool is_bare_word(const char *word)
{
    for (const char *at = word; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("_-+.,/:@%", *at) && (*at != '=' || at == word))
            return false;
    return *word != '\0';
}

static bool is_printable(const char *word)
{
    struct text escaped = text_in(NULL, 0);
    text_add_plain(&escaped, word);
    return escaped.length == strlen(word);
}

/* A terminal would act on a control character, so such a word is spelled as $'...'. */
static void add_word(struct text *text, const char *word)
{
    const bool needs_escapes = !is_printable(word);
    if (is_bare_word(word)) {
        text_printf(text, " %s", word);
        return;
    }
    text_add(text, needs_escapes ? " $'" : " '");
    for (const unsigned char *at = (const unsigned char *)word; *at; at++) {
        if (needs_escapes && (!isprint(*at) || *at == '\'' || *at == '\\'))
            text_printf(text, "\\%03o", *at);
        else if (*at == '\'')
            text_add(text, "'\\''");
        else
            text_add_bytes(text, (const char *)at, 1);
    }
    text_add(text, "'");
}

static void write_command(struct text *text, char *const program[], const char *request,
                          bool finds_leaks)
{
    text_add(text, finds_leaks ? "cucheck run --leaks" : "cucheck run");
    if (request) {
        add_word(text, "--fail");
        add_word(text, request);
    }
    if (program[0][0] == '-')
        add_word(text, "--");
    for (size_t i = 0; program[i]; i++)
        add_word(text, program[i]);
}

char *replay_command(char *const program[], const char *request, bool finds_leaks)
{
    struct text text = text_in(NULL, 0);
    write_command(&text, program, request, finds_leaks);
    char *const command = malloc(text.length + 1);
    if (command) {
        text = text_in(command, text.length + 1);
        write_command(&text, program, request, finds_leaks);
    }
    return command;
}
