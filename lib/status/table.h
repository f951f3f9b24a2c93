/* The status tables. To add a library: write its file, and list it here and in translate.c. */
#ifndef STATUS_TABLE_H
#define STATUS_TABLE_H

#include <cucheck/status.h>

struct status_row {
    int code;
    cucheck_class status_class;
    const char *name;
    const char *description;
    const char *hint;
    const char *line;
};

/* Rows are sorted by code. Of rows with one code, the first names it and the rest are aliases. */
struct status_table {
    const char *name;
    const struct status_row *rows;
    size_t count;
};

#define ROW(code, name, status_class, description, hint)              \
    {                                                                 \
        code, CUCHECK_CLASS_##status_class, #name, description, hint, \
            #name " (" #code "): " description                        \
    }
#define SUCCESS_ROW(name) ROW(0, name, NOT_A_FAILURE, "the call succeeded", "nothing needs doing")
#define ALIAS_ROW(code, name) ROW(code, name, UNKNOWN, "", "")
#define TABLE(name, rows)                            \
    {                                                \
        name, rows, sizeof(rows) / sizeof((rows)[0]) \
    }

/* Advice that holds for the same failure in any library. */
#define HINT_HANDLE                                                                              \
    "check that the handle was created, and that CUDA itself works here (`cucheck doctor`); an " \
    "earlier kernel fault or full memory also gives this status"
#define HINT_ALLOCATION \
    "free device memory or shrink the problem; create handles and plans before large buffers"
#define HINT_EXECUTION                                                                      \
    "check that every array is device memory of the stated size, then look for an earlier " \
    "kernel fault with `cucheck run`"
#define HINT_INTERNAL                                                                             \
    "rule out full memory and an earlier kernel fault; `cucheck run --trace` shows which driver " \
    "call failed inside"
#define HINT_ARCHITECTURE \
    "use a data type or algorithm that this GPU has, or a release built for it"
#define HINT_RETIRED \
    "current releases do not return this: look for an old library among those loaded"

extern const struct status_table self_table, runtime_table, driver_table, cufft_table, cublas_table,
    curand_table, cusolver_table, cusparse_table, cudnn_table, nccl_table, nvrtc_table,
    nvjitlink_table, npp_table, nvjpeg_table;

enum { FIRST_REGISTERED_LIBRARY = 64, MAX_REGISTERED_LIBRARIES = 128 };

/* NULL for a library or code that has none. */
const struct status_table *status_table_of(cucheck_library library);
const struct status_row *status_row_of(cucheck_library library, int code);

const struct status_table *registry_table(cucheck_library library);

/* Returns CUCHECK_LIB_INVALID and says why in `problem` if the table cannot be added. */
cucheck_library registry_add(const char *name, const cucheck_status_row *rows, size_t count,
                             char *problem, size_t problem_size);

#endif
