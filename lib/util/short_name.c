#include "util/short_name.h"

#include <ctype.h>

enum { LONG_NAME = 80, LONG_ARGUMENTS = 24, LONG_PARAMETERS = 48, ROOM = 2048 };

static size_t operator_length(const char *at)
{
    const size_t word = strlen("operator");
    if (!starts_with(at, "operator"))
        return 0;
    return word + (starts_with(at + word, "()") ? 2 : strspn(at + word, "<>=-"));
}

/* Past the bracket that closes the one at `at`; or the end, in a name that was cut. */
static const char *skip_group(const char *at)
{
    const bool is_template = *at == '<';
    int parentheses = 0;
    int angles = 0;
    do {
        const size_t skipped = operator_length(at);
        parentheses += (*at == '(') - (*at == ')');
        if (parentheses == 0) /* within them, these may be comparisons */
            angles += (*at == '<') - (*at == '>');
        at += skipped ? skipped : 1;
    } while (*at && (is_template ? angles : parentheses) > 0);
    return at;
}

/* As in thrust::THRUST_300001_SM_900_NS:: and cuda::std::__4::. */
static size_t version_length(const char *at)
{
    const bool is_version =
        starts_with(at, "THRUST_") || starts_with(at, "CUB_") || starts_with(at, "_V_") ||
        (starts_with(at, "__") && isdigit((unsigned char)at[2])) || starts_with(at, "__cxx11::");
    const size_t length = strcspn(at, ":<>(), ");
    return is_version && starts_with(at + length, "::") ? length + 2 : 0;
}

/* As in f[abi:cxx11]. Numba puts its compiler's options there, in over 100 bytes. */
static size_t tag_length(const char *at)
{
    if (!starts_with(at, "[abi:"))
        return 0;
    const size_t length = strcspn(at, "] ");
    return length + (at[length] == ']');
}

static void drop_versions(const char *name, struct text *out)
{
    for (const char *at = name; *at;) {
        const size_t skipped = at > name && at[-1] == ':' ? version_length(at) : tag_length(at);
        if (!skipped)
            text_add_bytes(out, at, 1);
        at += skipped ? skipped : 1;
    }
}

static void fold_groups(const char *name, const char brackets[2], size_t longest, struct text *out)
{
    for (const char *at = name; *at;) {
        const bool is_group = *at == brackets[0];
        const size_t word = operator_length(at);
        const size_t length = is_group ? (size_t)(skip_group(at) - at) : word ? word : 1;
        if (is_group && length > longest + 2)
            text_printf(out, "%c...%c", brackets[0], brackets[1]);
        else
            text_add_bytes(out, at, length);
        at += length;
    }
}

void add_short_name(struct text *text, const char *name)
{
    char first[ROOM];
    char second[ROOM];
    if (strlen(name) <= LONG_NAME) {
        text_add_plain(text, name);
        return;
    }
    struct text step = text_in(first, sizeof first);
    drop_versions(name, &step);
    step = text_in(second, sizeof second);
    fold_groups(first, "<>", LONG_ARGUMENTS, &step);
    step = text_in(first, sizeof first);
    fold_groups(second, "()", LONG_PARAMETERS, &step);
    text_add_plain(text, first);
}
