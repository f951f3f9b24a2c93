#include "agent/fault/dump_policy.h"

enum { FIRST_WITH_FLAGS = 12030, FIRST_TO_SKIP_CONSTANTS = 12060 };

static bool is_older(int driver_version, int than)
{
    return driver_version > 0 && driver_version < than;
}

bool has_dump_flags(int driver_version)
{
    return !is_older(driver_version, FIRST_WITH_FLAGS);
}

bool demands_dumps(const struct dump_conditions *conditions)
{
    return conditions->wish == WANTS_ANY_DUMPS || conditions->users_switch == DUMPS_ON;
}

enum dump_obstacle find_dump_obstacle(const struct dump_conditions *conditions)
{
    const enum dump_switch users = conditions->users_switch;
    if (conditions->wish == WANTS_NO_DUMPS)
        return OBSTACLE_NOT_WANTED;
    if (users == DUMPS_OFF_FOR_TOOL)
        return OBSTACLE_INJECTION;
    if (users == DUMPS_OFF)
        return OBSTACLE_VARIABLE;
    if (users == DUMPS_OFF_FOR_MPS)
        return OBSTACLE_MPS;
    if (conditions->has_profiler)
        return OBSTACLE_PROFILER;
    if (demands_dumps(conditions))
        return NO_OBSTACLE;
    /* In each of these, a dump could let the program, or another, go on with wrong data. */
    if (conditions->is_one_of_ranks)
        return OBSTACLE_RANKS;
    if (!has_dump_flags(conditions->driver_version))
        return OBSTACLE_OLD_DRIVER;
    if (conditions->lacks_page_faults)
        return OBSTACLE_NO_PAGE_FAULTS;
    return conditions->lacks_debugger ? OBSTACLE_NO_DEBUGGER : NO_OBSTACLE;
}

void choose_dump_flags(const char *users_flags, int driver_version, struct text *flags)
{
    static const char light[] = "skip_nonrelocated_elf_images,skip_global_memory,"
                                "skip_shared_memory,skip_local_memory,skip_constbank_memory";
    const size_t start = flags->length;
    const char *given = users_flags ? users_flags : "";
    for (size_t length; *(given += strspn(given, ", ")); given += length) {
        length = strcspn(given, ", ");
        const bool is_unknown = starts_with(given, "skip_constbank_memory") &&
                                is_older(driver_version, FIRST_TO_SKIP_CONSTANTS);
        if (!is_unknown && !starts_with(given, "skip_abort") &&
            !starts_with(given, "gzip_compress"))
            text_printf(flags, "%.*s,", (int)length, given);
    }
    if (flags->length == start)
        choose_dump_flags(light, driver_version, flags);
    else
        text_add(flags, "skip_abort");
}
