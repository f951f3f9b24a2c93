/* The runtime's functions, and the driver's that they call. */
#ifndef UTIL_TWINS_H
#define UTIL_TWINS_H

#include <stddef.h>

/* How a runtime function treats an invalid value that it can see for itself. */
enum refusal {
    LEFT_TO_DRIVER,
    LOGGED_SINCE_13,
    SILENT /* so a logged invalid value may be an earlier call's */
};

struct twin {
    const char *runtime;
    const char *driver;
    enum refusal refusal;
};

/* The runtime functions that log every other failure. test/gpu/log_test.cu holds them to it. */
extern const struct twin twins[];
extern const size_t twin_count;

/* The runtime function that is known to make this driver call, or NULL. */
const char *runtime_twin(const char *driver_function);

#endif
