#include "agent/fault/driver_imports.h"

#include "agent/fault/arming.h"
#include "agent/fault/assert_text.h"
#include "agent/fault/dump_control.h"
#include "agent/fault/dump_file.h"
#include "agent/fault/dump_pause.h"
#include "agent/fault/monitor.h"
#include "agent/fault/sleepers.h"
#include "intercept/forward.h"
#include "intercept/intercept.h"
#include "os/process.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdlib.h>

static const char *(*fit_variable)(const char *name, const char *value);

void prepare_driver_imports(const char *(*variable)(const char *name, const char *value))
{
    fit_variable = variable;
}

static const char *drivers_getenv(const char *name)
{
    return starts_with(name, "CUDA_") ? fit_variable(name, getenv(name)) : getenv(name);
}

/* Other tracers, such as gdb and strace, leave a fault to the driver. */
static bool is_under_cuda_gdb(void)
{
    static const char label[] = "TracerPid:";
    char text[1024];
    char path[64];
    read_file_start("/proc/self/status", text, sizeof text);
    const char *const line = strstr(text, label);
    const long tracer = line ? strtol(line + strlen(label), NULL, 10) : 0;
    read_file_start(FORMAT(path, "/proc/%ld/comm", tracer), text, sizeof text);
    return tracer && starts_with(text, "cuda-gdb");
}

/* The driver loads this library on a thread of its own to write a dump. It also does so for
 * cuda-gdb, and might as it starts. */
static bool is_for_dump(const char *library)
{
    const struct driver_call *const call = intercept_current_call();
    const bool is_starting =
        call && (call->event.operation == OP_START || makes_context(call->event.operation));
    return library && starts_with(file_name_of(library), "libcudadebugger") && dumps_are_armed() &&
           !is_starting && !is_under_cuda_gdb();
}

static void *load_for_dump(const char *library, int mode)
{
    void *(*const load)(const char *, int) = __extension__(__typeof__(load)) drivers_next_dlopen();
    void *const handle = note_dump_beginning() ? load(library, mode) : NULL;
    if (handle)
        intercept_new_modules();
    return handle;
}

__attribute__((used)) static void *choose_dlopen(const char *library)
{
    return is_for_dump(library) ? __extension__(void *) load_for_dump : drivers_next_dlopen();
}
DEFINE_FORWARDER(drivers_dlopen, choose_dlopen)

/* The driver prints a failed assert in pieces, before any other sign of it. */
__attribute__((format(printf, 2, 0))) static int drivers_vfprintf(FILE *stream, const char *format,
                                                                  va_list arguments)
{
    if (stream == stderr && hear_assert_piece(format, arguments))
        note_failed_assert();
    return vfprintf(stream, format, arguments);
}

static int debuggers_ioctl(int descriptor, unsigned long request, void *argument)
{
    struct control *const control = argument;
    if ((uint32_t)request != CONTROL_REQUEST || !answer_during_dump(descriptor, control))
        return ioctl(descriptor, request, argument);
    control->status = 0;
    return 0;
}

static int drivers_ioctl(int descriptor, unsigned long request, void *argument)
{
    const int result = debuggers_ioctl(descriptor, request, argument);
    if ((uint32_t)request == CONTROL_REQUEST && result == 0)
        note_control(descriptor, argument);
    return result;
}

#define REPLACE(name, replacement)  \
    if (strcmp(symbol, #name) == 0) \
    return __extension__(void *)(replacement)

void *choose_for_driver(const char *symbol, void *bound)
{
    (void)bound;
    REPLACE(getenv, drivers_getenv);
    REPLACE(dlopen, drivers_dlopen);
    REPLACE(vfprintf, drivers_vfprintf);
    REPLACE(ioctl, drivers_ioctl);
    REPLACE(pthread_cond_wait, sleep_in_driver);
    return NULL;
}

void *choose_for_debugger(const char *symbol, void *bound)
{
    (void)bound;
    REPLACE(fopen, open_dump_file);
    REPLACE(fopen64, open_dump_file);
    REPLACE(ioctl, debuggers_ioctl);
    return NULL;
}
