#include "util/watch_options.h"

#include "util/text.h"

#include <locale.h>
#include <stdlib.h>

enum guard_mode find_guard_mode(const char *value)
{
    static const char *const exact[] = {"exact"};
    const int choice = find_switch(value);
    if (choice == CHOICE_WRONG)
        return find_choice(value, exact, COUNT_OF(exact)) == 0 ? GUARD_EXACT : GUARD_WRONG;
    return choice == 1 ? GUARD_ALIGNED : GUARD_OFF;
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
