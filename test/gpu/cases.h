// For programs that run one of their cases, named on the command line, or list them all.
#ifndef GPU_CASES_H
#define GPU_CASES_H

#include <cstdio>
#include <cstring>

#define DEFINE_CASE(name, ...) \
    static void name()         \
    {                          \
        __VA_ARGS__;           \
    }

struct named_case {
    const char *name;
    void (*run)();
};
#define LIST_CASE(name, ...) {#name, name},

template <class Cases>
static int run_case(const Cases &cases, int argc, char **argv)
{
    for (const named_case &each : cases) {
        if (argc < 2) {
            puts(each.name);
        } else if (strcmp(argv[1], each.name) == 0) {
            each.run();
            return 0;
        }
    }
    return argc < 2 ? 0 : 2;
}

#endif
