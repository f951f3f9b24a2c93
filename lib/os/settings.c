#include "os/settings.h"

#include "os/output.h"
#include "util/choice.h"
#include "util/text.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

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

unsigned read_strict_checks(void)
{
    const int exit_wrong_setting = 125; /* as for `cucheck run` */
    char problem[STRICT_PROBLEM_SIZE];
    const char *const list = environment(STRICT_VARIABLE);
    unsigned checks = 0;
    if (parse_strict_checks(list, &checks, problem))
        return checks;
    print_notice(STRICT_VARIABLE "=\"%.100s\" is wrong: %s", list, problem);
    _exit(exit_wrong_setting);
}

enum guard_mode read_guard_mode(void)
{
    static bool has_warned;
    const enum guard_mode mode = find_guard_mode(environment(GUARD_VARIABLE));
    if (mode == GUARD_WRONG && !has_warned)
        warn_about_setting(GUARD_VARIABLE, environment(GUARD_VARIABLE),
                           "use 1, exact, before or 0");
    has_warned |= mode == GUARD_WRONG;
    return guard_mode_under(read_strict_checks(), mode == GUARD_WRONG ? GUARD_OFF : mode);
}

double read_hang_limit(void)
{
    static bool has_warned;
    const double seconds = find_amount(environment(HANG_VARIABLE));
    if (seconds == CHOICE_WRONG && !has_warned)
        warn_about_setting(HANG_VARIABLE, environment(HANG_VARIABLE), "use a number of seconds");
    has_warned |= seconds == CHOICE_WRONG;
    return seconds > 0 ? seconds : 0;
}

bool wants_leak_check(void)
{
    static int answer = -1;
    if (answer < 0)
        answer = read_switch(LEAKS_VARIABLE, false);
    return answer;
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
