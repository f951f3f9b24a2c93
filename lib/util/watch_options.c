#include "util/watch_options.h"

#include "util/text.h"

#include <locale.h>
#include <stdlib.h>

enum guard_mode find_guard_mode(const char *value)
{
    static const char *const names[] = {"exact", "before"};
    static const enum guard_mode modes[] = {GUARD_EXACT, GUARD_BEFORE};
    const int named = find_choice(value, names, COUNT_OF(names));
    const int choice = find_switch(value);
    if (choice == CHOICE_WRONG)
        return named < 0 ? GUARD_WRONG : modes[named];
    return choice == 1 ? GUARD_ALIGNED : GUARD_OFF;
}

const char *offer_other_guard_modes(enum guard_mode mode)
{
    switch (mode) {
    case GUARD_ALIGNED:
        return "a read just outside a buffer needs another run: add --guard=exact for its end, or "
               "--guard=before for its start";
    case GUARD_EXACT:
        return "a read just before a buffer needs another run, with --guard=before";
    case GUARD_BEFORE:
        return "a read past the end of a buffer needs another run, with --guard=exact";
    default:
        return NULL;
    }
}

double find_amount(const char *value)
{
    char number[32] = "";
    char *end = number;
    if (value && !copy_trimmed(number, sizeof number, value))
        return CHOICE_WRONG;
    if (!*number)
        return CHOICE_UNSET;
    const locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    const double amount = strtod_l(number, &end, plain);
    freelocale(plain);
    return !*end && amount >= 0 && amount <= 1e9 ? amount : CHOICE_WRONG;
}
