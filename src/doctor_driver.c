/* Everything that touches the driver runs in a child, which sends its findings as it goes. */
#include "doctor.h"

#include <cuda.h>
#include <dlfcn.h>
#include <stdlib.h>

/* A record is a mark, then severity, topic, fix and text, each ending in NUL. The mark sets it
 * apart from anything that the driver prints. */
enum { RECORD_MARK = '\036', RECORD_FIELDS = 4 };
static const char version_topic[] = "version";

static void send_finding(const cucheck_finding *finding, void *unused)
{
    (void)unused;
    printf("%c%d%c%s%c%s%c%s%c", RECORD_MARK, (int)finding->severity, 0, finding->topic, 0,
           finding->fix, 0, finding->text, 0);
    fflush(stdout);
}

static const char test_kernel[] = ".version 6.0\n.target sm_50\n.address_size 64\n"
                                  ".visible .entry answer(.param .u64 result) {\n"
                                  "  .reg .u64 address; .reg .u32 value;\n"
                                  "  ld.param.u64 address, [result];\n"
                                  "  mov.u32 value, 42;\n"
                                  "  st.u32 [address], value;\n"
                                  "  ret;\n}\n";

/* Calls the driver's `name`, as cuda.h declares and renames it, unless a step has failed. */
#define STEP(name, ...)                                                                           \
    if (status == 0) {                                                                            \
        step = CUCHECK_QUOTE_(name);                                                              \
        void *const function = dlsym(driver, step);                                               \
        status = function ? (int)(__extension__(__typeof__(&(name))) function)(__VA_ARGS__) : -1; \
    }

/* As PTX, so that a machine with no compiler is tested too. */
static void run_test_kernel(void *driver)
{
    const char *step = "";
    CUcontext context = NULL;
    CUmodule module = NULL;
    CUfunction kernel = NULL;
    CUdeviceptr memory = 0;
    unsigned answer = 0;
    void *arguments[] = {&memory};
    int status = 0;
    STEP(cuDevicePrimaryCtxRetain, &context, 0)
    STEP(cuCtxSetCurrent, context)
    STEP(cuModuleLoadData, &module, test_kernel)
    STEP(cuModuleGetFunction, &kernel, module, "answer")
    STEP(cuMemAlloc, &memory, sizeof answer)
    STEP(cuLaunchKernel, kernel, 1, 1, 1, 1, 1, 1, 0, NULL, arguments, NULL)
    STEP(cuMemcpyDtoH, &answer, memory, sizeof answer)

    char text[512];
    cucheck_finding finding = {CUCHECK_SEVERITY_PROBLEM, "kernel", text,
                               cucheck_hint(CUCHECK_LIB_DRIVER, status)};
    if (status < 0) {
        FORMAT(text, "a test kernel cannot run: the driver has no %s", step);
        finding.fix = "reinstall the driver";
    } else if (status != 0)
        FORMAT(text, "a test kernel failed on device 0, in %s: %s", step,
               cucheck_driver_string(status));
    else if (answer != 42)
        finding =
            (cucheck_finding){CUCHECK_SEVERITY_PROBLEM, "kernel",
                              "a test kernel ran on device 0, but its result was wrong",
                              "look for Xid lines in the kernel's log, and have the GPU tested"};
    else
        finding =
            (cucheck_finding){CUCHECK_SEVERITY_OK, "kernel", "a test kernel ran on device 0", ""};
    send_finding(&finding, NULL);
}

static void probe_driver(void)
{
    const int problems = cucheck_doctor(send_finding, NULL);
    void *const driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (!driver)
        return;
    int version = 0;
    char text[16];
    (__extension__(__typeof__(&cuDriverGetVersion)) dlsym(driver, "cuDriverGetVersion"))(&version);
    send_finding(
        &(cucheck_finding){CUCHECK_SEVERITY_OK, version_topic, FORMAT(text, "%d", version), ""},
        NULL);
    if (problems == 0)
        run_test_kernel(driver);
}

static void receive_findings(struct examination *examination, const struct outcome *outcome)
{
    const char *const end = outcome->output + outcome->length;
    for (const char *at = outcome->output;
         at < end && (at = memchr(at, RECORD_MARK, (size_t)(end - at)));) {
        const char *fields[RECORD_FIELDS];
        at++;
        for (size_t i = 0; i < RECORD_FIELDS; i++, at += strlen(at) + 1) {
            if (at >= end)
                return;
            fields[i] = at;
        }
        const unsigned long severity = strtoul(fields[0], NULL, 10);
        if (strcmp(fields[1], version_topic) == 0)
            examination->driver_version = (int)strtol(fields[3], NULL, 10);
        else if (severity <= CUCHECK_SEVERITY_PROBLEM)
            add_note(examination, (cucheck_severity)severity, fields[1], fields[2], "%s",
                     fields[3]);
        examination->gpu_works |=
            strcmp(fields[1], "kernel") == 0 && severity == CUCHECK_SEVERITY_OK;
    }
}

void examine_driver(struct examination *examination)
{
    static struct outcome outcome;
    char ending[256];
    const bool finished = run_function(probe_driver, examination->seconds, &outcome);
    receive_findings(examination, &outcome);
    if (!finished)
        add_note(examination, CUCHECK_SEVERITY_PROBLEM, "driver",
                 "look for Xid lines in the kernel's log (dmesg); reload the driver or reboot, and "
                 "reinstall it if that does not help",
                 "the driver %s", describe_outcome(examination, &outcome, ending, sizeof ending));
}
