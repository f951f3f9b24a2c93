#include "os/settings.h"

#include "os/output.h"
#include "util/choice.h"
#include "util/text.h"

#include <pthread.h>
#include <stdlib.h>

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

bool read_switch(const char *name, bool fallback)
{
    const int choice = find_switch(environment(name));
    if (choice == CHOICE_WRONG)
        warn_about_setting(name, environment(name), "use 1 or 0");
    return choice < 0 ? fallback : choice == 1;
}

static struct settings current;

static void read_settings(void)
{
    static const char *const formats[] = {"text", "json"};
    const char *const chosen = environment("CUCHECK_FORMAT");
    const int format = find_choice(chosen, formats, COUNT_OF(formats));
    if (format == CHOICE_WRONG)
        warn_about_setting("CUCHECK_FORMAT", chosen, "use text or json");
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
