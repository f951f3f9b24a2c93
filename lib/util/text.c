#include "util/text.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>

struct text text_in(char *buffer, size_t size)
{
    if (buffer && size)
        buffer[0] = '\0';
    return (struct text){buffer, buffer ? size : 0, 0};
}

static size_t room_in(const struct text *text)
{
    return text->length < text->size ? text->size - text->length : 0;
}

void text_add_bytes(struct text *text, const char *bytes, size_t count)
{
    const size_t room = room_in(text);
    if (room) {
        const size_t kept = count < room ? count : room - 1;
        memcpy(text->buffer + text->length, bytes, kept);
        text->buffer[text->length + kept] = '\0';
    }
    text->length += count;
}

void text_add(struct text *text, const char *string)
{
    text_add_bytes(text, string, strlen(string));
}

void text_printf(struct text *text, const char *format, ...)
{
    const size_t room = room_in(text);
    va_list arguments;
    va_start(arguments, format);
    const int added = vsnprintf(room ? text->buffer + text->length : NULL, room, format, arguments);
    va_end(arguments);
    text->length += added > 0 ? (size_t)added : 0;
}

const char *format_into(char *buffer, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(buffer, size, format, arguments);
    va_end(arguments);
    return buffer;
}

/* The length of the UTF-8 character at `at`, or 0. Not mbrtowc: the locale is the program's. */
static size_t decode(const unsigned char *at, uint32_t *character)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    *character = at[0];
    if (at[0] < 0x80)
        return 1;
    if (at[0] < 0xc0 || at[0] > 0xf4)
        return 0;
    const size_t length = 2U + (at[0] >= 0xe0) + (at[0] >= 0xf0);
    *character &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0U) != 0x80)
            return 0;
        *character = *character << 6U | (at[i] & 0x3fU);
    }
    const bool surrogate = *character >= 0xd800 && *character <= 0xdfff;
    return *character < smallest[length] || *character > 0x10ffff || surrogate ? 0 : length;
}

static bool is_control(uint32_t character)
{
    return character < 0x20 || (character >= 0x7f && character < 0xa0) ||
           (character >= 0x2028 && character <= 0x202e); /* line breaks and text direction */
}

static void add_escaped(struct text *text, const char *string, bool json)
{
    for (const unsigned char *at = (const unsigned char *)string; *at;) {
        uint32_t character;
        const size_t length = decode(at, &character);
        if (length == 0 && json)
            text_add(text, "\\ufffd");
        else if (length == 0)
            text_printf(text, "\\x%02x", *at);
        else if (character == '\n')
            text_add(text, "\\n");
        else if (is_control(character))
            text_printf(text, json || character > 0x7f ? "\\u%04x" : "\\x%02x", character);
        else if (json && (character == '"' || character == '\\'))
            text_printf(text, "\\%c", *at);
        else
            text_add_bytes(text, (const char *)at, length);
        at += length ? length : 1;
    }
}

void text_add_plain(struct text *text, const char *string)
{
    add_escaped(text, string, false);
}

void text_add_json(struct text *text, const char *string)
{
    text_add(text, "\"");
    add_escaped(text, string, true);
    text_add(text, "\"");
}

bool copy_trimmed(char *buffer, size_t size, const char *string)
{
    static const char spaces[] = " \t\r\n";
    string += strspn(string, spaces);
    size_t length = strlen(string);
    while (length && strchr(spaces, string[length - 1]))
        length--;
    struct text text = text_in(buffer, size);
    text_add_bytes(&text, string, length);
    return length < size;
}

struct size_text format_size(size_t bytes)
{
    struct size_text size;
    const double mib = (double)bytes / (1024.0 * 1024.0);
    if (mib < 1024)
        FORMAT(size.text, "%.0f MiB", mib);
    else
        FORMAT(size.text, "%.1f GiB", mib / 1024);
    return size;
}
