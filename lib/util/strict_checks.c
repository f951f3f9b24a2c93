#include "util/strict_checks.h"

#include "util/text.h"

static const struct named_check {
    const char *name;
    enum strict_check check;
} named_checks[] = {{"calls", STRICT_CALLS},
                    {"guard", STRICT_GUARD},
                    {"order", STRICT_ORDER},
                    {"unwritten", STRICT_UNWRITTEN}};

static const char separators[] = ", \t\r\n";

static unsigned find_check(const char *name, size_t length)
{
    for (size_t i = 0; i < COUNT_OF(named_checks); i++)
        if (strlen(named_checks[i].name) == length &&
            strncasecmp(name, named_checks[i].name, length) == 0)
            return named_checks[i].check;
    return 0;
}

static unsigned all_checks(void)
{
    unsigned checks = 0;
    for (size_t i = 0; i < COUNT_OF(named_checks); i++)
        checks |= named_checks[i].check;
    return checks;
}

static void explain_wrong_name(const char *name, size_t length, char problem[STRICT_PROBLEM_SIZE])
{
    const size_t longest_shown = 64;
    struct text text = text_in(problem, STRICT_PROBLEM_SIZE);
    if (length)
        text_printf(&text, "\"%.*s\" is no check",
                    (int)(length < longest_shown ? length : longest_shown), name);
    else
        text_add(&text, "it names no check");
    for (size_t i = 0; i < COUNT_OF(named_checks); i++)
        text_printf(&text, "%s%s", i ? ", " : "; choose from ", named_checks[i].name);
}

bool parse_strict_checks(const char *list, unsigned *checks, char problem[STRICT_PROBLEM_SIZE])
{
    const int choice = find_switch(list);
    *checks = choice == 1 ? all_checks() : 0;
    if (choice != CHOICE_WRONG)
        return true;
    const char *name = list + strspn(list, separators);
    do {
        const size_t length = strcspn(name, separators);
        const unsigned check = find_check(name, length);
        if (!check) {
            explain_wrong_name(name, length, problem);
            *checks = 0;
            return false;
        }
        *checks |= check;
        name += length + strspn(name + length, separators);
    } while (*name);
    return true;
}
