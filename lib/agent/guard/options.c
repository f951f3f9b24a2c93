#include "agent/guard/options.h"

#include "os/settings.h"
#include "util/watch_options.h"

struct guard_options guard_options;

static size_t read_budget(void)
{
    static const char name[] = "CUCHECK_GUARD_BUDGET";
    const double mib = find_amount(environment(name));
    if (mib == CHOICE_WRONG)
        warn_about_setting(name, environment(name), "use a number of MiB");
    return mib < 0 ? SIZE_MAX : (size_t)(mib * (1 << 20));
}

void read_guard_options(void)
{
    const enum guard_mode mode = read_guard_mode();
    if (mode != GUARD_OFF)
        guard_options = (struct guard_options){.is_on = true,
                                               .is_exact = mode == GUARD_EXACT,
                                               .is_before = mode == GUARD_BEFORE,
                                               .budget = read_budget()};
}
