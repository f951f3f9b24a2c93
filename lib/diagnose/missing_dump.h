/* Why a fault left no GPU core dump. */
#ifndef DIAGNOSE_MISSING_DUMP_H
#define DIAGNOSE_MISSING_DUMP_H

#include <stdbool.h>

struct dump_obstacles {
    int folder_error; /* errno from asking to write in the dump's folder */
    bool has_cupti;
    bool lacks_debugger; /* libcudadebugger is not beside libcuda */
    bool on_wsl;
    bool on_jetson;
    bool is_virtual;
};

/* `path` is the dump's. */
struct dump_obstacles find_dump_obstacles(const char *path);

/* A guess, worded as one. */
const char *explain_missing_dump(const struct dump_obstacles *obstacles);

#endif
