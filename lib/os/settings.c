#include "os/settings.h"

#include "os/output.h"
#include "util/text.h"

#include <pthread.h>
#include <stdlib.h>
#include <strings.h>

const char *environment(const char *name)
{
    return secure_getenv(name);
}

bool set_environment(const char *name, const char *value)
{
    return setenv(name, value, 1) == 0;
}

void warn_about_setting(const char *name, const char *value, const char *problem)
{
    print_warning("ignoring %s=\"%.200s\": %s", name, value, problem);
}

/* The index of the variable's value among `words`, or -1. */
static int read_choice(const char *name, const char *const *words, size_t count, const char *advice)
{
    const char *const value = environment(name);
    char word[16];
    if (!value)
        return -1;
    if (copy_trimmed(word, sizeof word, value)) {
        if (!word[0])
            return -1;
        for (size_t i = 0; i < count; i++)
            if (strcasecmp(word, words[i]) == 0)
                return (int)i;
    }
    warn_about_setting(name, value, advice);
    return -1;
}

bool read_switch(const char *name, bool fallback)
{
    static const char *const off_on[] = {"0", "1", "off", "on", "no", "yes", "false", "true"};
    const int choice = read_choice(name, off_on, COUNT_OF(off_on), "use 1 or 0");
    return choice < 0 ? fallback : choice % 2 == 1;
}

static struct settings current;

static void read_settings(void)
{
    static const char *const formats[] = {"text", "json"};
    const int format =
        read_choice("CUCHECK_FORMAT", formats, COUNT_OF(formats), "use text or json");
    current.format = format == 1 ? CUCHECK_FORMAT_JSON : CUCHECK_FORMAT_TEXT;
    current.abort = read_switch("CUCHECK_ABORT", false);
    current.backtrace = read_switch("CUCHECK_BACKTRACE", true);
    current.fold = read_switch("CUCHECK_FOLD", true);
}

const struct settings *settings(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_settings);
    return &current;
}
