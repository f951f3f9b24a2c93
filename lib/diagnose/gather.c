/* Collects the facts of a failure. Nothing here synchronises, makes a context or breaks a capture.
 */
#include "diagnose/diagnose.h"

#include "diagnose/facts.h"
#include "platform/driver.h"
#include "platform/process.h"
#include "platform/settings.h"

#include <cucheck/check.h>

#include <pthread.h>

/* Where this thread's previous report left the log. What lies before it is spoken for. */
static _Thread_local struct {
    bool known;
    unsigned position;
} log_cursor;

static int ask_runtime(const cucheck_site *site, int request)
{
    return site->runtime_ ? site->runtime_(request) : -1;
}

/* Returns the last error as it was. */
static int clear_reported_error(const cucheck_report *report, const cucheck_site *site)
{
    const int last_error = ask_runtime(site, CUCHECK_PEEK_);
    if (last_error == report->code)
        ask_runtime(site, CUCHECK_CLEAR_);
    return last_error;
}

static void advance_log_cursor(const struct driver *driver)
{
    log_cursor.known = driver->log_position(&log_cursor.position, 0) == 0;
}

void skip_diagnosis(const cucheck_report *report, const cucheck_site *site)
{
    if (report->library == CUCHECK_LIB_CUDA)
        clear_reported_error(report, site);
}

bool is_shutdown(cucheck_library library, int code)
{
    if (is_cuda_status(library))
        return code == CU_DEINITIALIZED;
    const struct driver *const driver = driver_if_loaded();
    cu_context context;
    return driver && driver->context_current(&context) == CU_DEINITIALIZED;
}

static void read_log(const struct driver *driver, const cucheck_report *report,
                     struct driver_log *log)
{
    /* Room for the whole log, and some to spare: given less, the driver writes past the end. */
    enum { WHOLE_LOG = 25600 };
    char text[WHOLE_LOG + 512];
    size_t size = WHOLE_LOG;
    if (driver->log_read(log_cursor.known ? &log_cursor.position : NULL, text, &size, 0) != 0)
        return;
    text[size < sizeof text ? size : sizeof text - 1] = '\0';
    driver_log_parse(log, text, (unsigned long)pthread_self(),
                     report->numbers[CUCHECK_NUMBER_TIME_US] / 1000);
}

static void describe_device(const struct driver *driver, int device, cucheck_report *report)
{
    char name[128];
    if (device < 0 || driver->device_name(name, sizeof name, device) != 0)
        return;
    report->numbers[CUCHECK_NUMBER_DEVICE] = device;
    report->numbers[CUCHECK_NUMBER_DEVICE_SM] = driver_device_sm(driver, device);
    report_set_text(report, CUCHECK_TEXT_DEVICE_NAME, name);
}

static void probe_running_driver(const struct driver *driver, cu_context context,
                                 const cucheck_site *site, cucheck_report *report,
                                 struct facts *facts)
{
    const cucheck_class status_class = cucheck_classify(report->library, report->code);
    const bool hidden = hides_cuda_failure(report->library, report->code);
    const bool maybe_memory = hidden || status_class == CUCHECK_CLASS_OUT_OF_MEMORY;
    if (hidden)
        facts->last_error = ask_runtime(site, CUCHECK_PEEK_);
    if (driver->device_count(&facts->device_count) != 0)
        facts->device_count = -1;

    int device = -1;
    facts->context_status = context ? driver->context_device(&device) : CU_INVALID_CONTEXT;
    if (facts->context_status != 0 && maybe_memory) {
        device = facts->device_count == 1 ? 0 : ask_runtime(site, CUCHECK_GET_DEVICE_);
    } else if (facts->context_status == 0 &&
               (maybe_memory || status_class == CUCHECK_CLASS_CONTEXT_FATAL)) {
        /* This call fails in a poisoned context, so it finds a fault without synchronising. */
        facts->context_status = driver->memory_info(&facts->free_bytes, &facts->total_bytes);
        facts->has_memory = facts->context_status == 0;
    }
    /* Full memory may be the very reason that there is no working context. */
    if (!facts->has_memory && maybe_memory && device >= 0 && !is_fault(facts->context_status))
        facts->has_memory =
            memory_without_context(driver, device, &facts->free_bytes, &facts->total_bytes);
    describe_device(driver, device, report);
}

/* A library's status does not say whether it failed to start CUDA, or never tried. */
static int start_status_behind_library(const struct driver *loaded, const struct facts *facts,
                                       int runtime_version)
{
    const struct machine *const machine = &facts->machine;
    const struct driver_log *const log = &facts->log;
    if (machine->driver_is_stub)
        return CU_STUB_LIBRARY;
    if (!machine->driver_loads || runtime_version / 1000 > machine->driver_version / 1000)
        return CU_INSUFFICIENT_DRIVER;
    if (machine->forked_after_start)
        return CU_NOT_INITIALIZED;
    if (log->count && strcmp(log->failures[log->count - 1].function, "cuInit") == 0)
        return log->failures[log->count - 1].code;
    return loaded && !loaded->has_log ? loaded->init(0) : 0;
}

static void probe_stopped_driver(const struct driver *loaded, const cucheck_site *site,
                                 const cucheck_report *report, struct facts *facts)
{
    if (!loaded && !has_memory_to_spare()) /* examining the machine would load the driver */
        return;
    if (hides_cuda_failure(report->library, report->code)) {
        machine_examine(&facts->machine);
        facts->start_status = start_status_behind_library(
            loaded, facts, (int)report->numbers[CUCHECK_NUMBER_RUNTIME_VERSION]);
        return;
    }
    if (!is_cuda_status(report->library) || report->code == CU_DEINITIALIZED)
        return;
    /* An error that the runtime cannot clear is the one that it started with. */
    if (cucheck_classify(report->library, report->code) == CUCHECK_CLASS_SETUP ||
        report->code == CU_NOT_INITIALIZED || report->code == CU_UNKNOWN ||
        starts_with(report->texts[CUCHECK_TEXT_CALL], "cuInit") ||
        (report->library == CUCHECK_LIB_CUDA && ask_runtime(site, CUCHECK_PEEK_) == report->code)) {
        machine_examine(&facts->machine);
        facts->start_status = report->code;
    }
}

static void gather(cucheck_report *report, const cucheck_site *site, struct facts *facts)
{
    const struct driver *const driver = driver_if_loaded();
    cu_context context = NULL;
    const bool forked = driver && forked_after_cuda_started() &&
                        driver->context_current(&context) == CU_NOT_INITIALIZED;
    /* A forked child may have inherited the log's lock, held by a thread that it does not have.
     * Otherwise read it first: the probes below add to it. */
    if (driver && !forked)
        read_log(driver, report, &facts->log);
    if (report->library == CUCHECK_LIB_CUDA)
        facts->last_error = clear_reported_error(report, site);

    const int state = driver ? driver->context_current(&context) : CU_NOT_INITIALIZED;
    if (state == 0)
        probe_running_driver(driver, context, site, report, facts);
    else if (state == CU_NOT_PERMITTED)
        facts->context_status = state;
    else if (state != CU_DEINITIALIZED)
        probe_stopped_driver(driver, site, report, facts);

    /* The driver starts in spite of these two; it is the runtime that gives up. */
    if (state == 0 && is_cuda_status(report->library) &&
        (report->code == CU_INSUFFICIENT_DRIVER || report->code == CU_NEEDS_NEWER_DRIVER)) {
        machine_examine(&facts->machine);
        facts->start_status = report->code;
    }
    int version = 0;
    if (driver && driver->version(&version) == 0)
        report->numbers[CUCHECK_NUMBER_DRIVER_VERSION] = version;
    if (driver && !forked)
        advance_log_cursor(driver);
}

void diagnose(cucheck_report *report, const cucheck_site *site, unsigned flags)
{
    const char *const blocking = environment("CUDA_LAUNCH_BLOCKING");
    struct facts facts = {.flags = flags,
                          .launches_block = blocking && strcmp(blocking, "1") == 0,
                          .architectures = site->architectures_ ? site->architectures_ : "",
                          .last_error = -1,
                          .context_status = -1,
                          .device_count = -1};
    /* Compilers and registered libraries may never touch the GPU. */
    if (report->library >= CUCHECK_LIB_CUDA && report->library <= CUCHECK_LIB_NCCL)
        gather(report, site, &facts);
    if (report->library == CUCHECK_LIB_CUBLAS || report->library == CUCHECK_LIB_CUSOLVER ||
        report->library == CUCHECK_LIB_CUDNN)
        find_cuda_libraries(&facts.libraries);
    explain_failure(&facts, report);
}
