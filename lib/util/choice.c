#include "util/choice.h"

#include "util/text.h"

#include <strings.h>

int find_choice(const char *value, const char *const *words, size_t count)
{
    char word[16];
    if (!copy_trimmed(word, sizeof word, value ? value : ""))
        return CHOICE_WRONG;
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(word, words[i]) == 0)
            return (int)i;
    return word[0] ? CHOICE_WRONG : CHOICE_UNSET;
}

int find_switch(const char *value)
{
    static const char *const off_on[] = {"0", "1", "off", "on", "no", "yes", "false", "true"};
    const int choice = find_choice(value, off_on, COUNT_OF(off_on));
    return choice < 0 ? choice : choice % 2;
}
