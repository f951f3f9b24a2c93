/* A kernel's fault, as a real driver shows it.
 *
 * FAKE_DUMP names the dump to write, and FAKE_DUMP_MS how long that takes. FAKE_KIND is "late" for
 * a warp that has finished, "live" for one that has not, "first" for status 717, "assert", "copy",
 * "cut" for a dump that is cut short, or "in_teardown" for a fault that comes as its context is
 * destroyed. FAKE_NOTICE_US is how long the driver takes to begin the dump. A write to
 * CUDA_COREDUMP_PIPE gets the same dump, unless FAKE_IGNORES_REQUESTS is set. With FAKE_SLEEPS, a
 * wait sleeps as under cudaDeviceScheduleBlockingSync. FAKE_CONDITION and FAKE_ASSERT_FILE are for
 * an assert's text. */
#include "support/fake_fault.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

static atomic_int context_status;
static atomic_bool is_halted, is_kernel_running, has_faulted, is_resumed, is_fatal_masked;

static struct {
    pid_t pid;
    bool is_armed;
    bool skips_abort;
    char pattern[4096];
} dumps;

const char *fake_setting(const char *name, const char *fallback)
{
    const char *const value = getenv(name);
    return value ? value : fallback;
}

bool fake_fault_is(const char *kind)
{
    return strcmp(fake_setting("FAKE_KIND", "late"), kind) == 0;
}

/* A real driver does this in cuInit, which tests need not call. */
static void read_settings(void)
{
    if (dumps.pid == getpid())
        return;
    dumps.pid = getpid();
    dumps.is_armed = strcmp(fake_setting("CUDA_ENABLE_COREDUMP_ON_EXCEPTION", ""), "1") == 0;
    dumps.skips_abort = strstr(fake_setting("CUDA_COREDUMP_GENERATION_FLAGS", ""), "skip_abort");
    snprintf(dumps.pattern, sizeof dumps.pattern, "%s", fake_setting("CUDA_COREDUMP_FILE", "core"));
}

/* The stream behind the faulting kernel. Only the thread that handles the fault takes from it. */
static struct fake_work queue[64];
static atomic_size_t queued, done;

bool fake_queue_behind_fault(struct fake_work work)
{
    if (!has_faulted || queued == sizeof queue / sizeof *queue)
        return false;
    queue[queued] = work;
    queued++;
    return true;
}

/* Host functions and callbacks have a thread of their own. */
static void *run_queue(void *unused)
{
    for (; done < queued && !context_status; done++) {
        const struct fake_work *const work = &queue[done];
        while (work->word && !work->is_copy && *work->word && !context_status)
            usleep(100);
        if (work->word && work->is_copy)
            *work->word = 0;
        else if (work->function)
            work->function(work->data);
        else if (work->callback)
            work->callback(NULL, CUDA_SUCCESS, work->data);
    }
    return unused;
}

static pthread_mutex_t sleep_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t sleep_condition = PTHREAD_COND_INITIALIZER;
static bool has_told_sleepers;

static void end_context(bool tells_callbacks, const pthread_t *runner)
{
    const bool is_bare_assert = fake_fault_is("assert") && !dumps.is_armed;
    CUresult status = is_bare_assert ? CUDA_ERROR_ASSERT : CUDA_ERROR_ILLEGAL_ADDRESS;
    if (fake_fault_is("assert") && dumps.is_armed)
        status = CUDA_ERROR_LAUNCH_FAILED;
    atomic_compare_exchange_strong(&context_status, &(int){0}, (int)status);
    if (runner)
        pthread_join(*runner, NULL);
    pthread_mutex_lock(&sleep_mutex);
    has_told_sleepers = tells_callbacks;
    pthread_cond_broadcast(&sleep_condition);
    pthread_mutex_unlock(&sleep_mutex);
    for (; tells_callbacks && done < queued; done++)
        if (queue[done].callback)
            queue[done].callback(NULL, (CUresult)context_status, queue[done].data);
}

static bool dump(void)
{
    char path[sizeof dumps.pattern + 64];
    char *end = path;
    for (const char *at = dumps.pattern; *at; at++) {
        if (*at != '%' || *++at == '%')
            *end++ = *at;
        else if (*at == 'p')
            end += sprintf(end, "%d", getpid());
    }
    *end = '\0';
    void *const debugger = dlopen("libcudadebugger.so.1", RTLD_LAZY);
    while (fake_fault_is("in_teardown"))
        pause();
    return debugger && (__extension__(bool (*)(const char *, bool))
                            dlsym(debugger, "write_dump"))(path, dumps.skips_abort);
}

void fake_resume(void)
{
    is_resumed = true;
}

void fake_set_exception_mask(uint32_t mask)
{
    is_fatal_masked = !(mask & 1U);
}

static void ask_for_exceptions(void)
{
    uint32_t mask = dumps.is_armed ? 0x3b : 0x3a;
    ioctl(-1, FAKE_CONTROL,
          &(struct fake_control){
              .command = FAKE_SET_EXCEPTION_MASK, .parameters = &mask, .size = sizeof mask});
}

__attribute__((format(printf, 1, 2))) static void print_piece(const char *format, ...)
{
    static int (*volatile const print)(FILE *, const char *, va_list) = vfprintf;
    va_list arguments;
    va_start(arguments, format);
    print(stderr, format, arguments);
    va_end(arguments);
}

static void print_assert(void)
{
    print_piece("%s", fake_setting("FAKE_ASSERT_FILE", "/src/a:b.cu"));
    print_piece(":%u", 61);
    print_piece(": %s", "void asserts(int *, long)");
    print_piece(": block: [1,0,0], thread: [35,0,%u", 0);
    print_piece("] Assertion `%s", fake_setting("FAKE_CONDITION", "index == 0"));
    print_piece("` failed.\n");
}

static void show_first_sign(void)
{
    if (fake_fault_is("assert"))
        print_assert();
    else if (fake_fault_is("first"))
        context_status = CUDA_ERROR_INVALID_ADDRESS_SPACE;
    else if (has_faulted)
        fake_list_page_fault();
}

/* If the dump fails, this thread ends without telling the callbacks or the sleepers. */
static void *handle_fault(void *unused)
{
    pthread_t runner;
    usleep(5000);
    show_first_sign();
    if (is_fatal_masked && has_faulted && fake_fault_is("late"))
        dumps.is_armed = false;
    bool is_running = dumps.is_armed && (fake_fault_is("late") || fake_fault_is("cut"));
    if (is_running)
        pthread_create(&runner, NULL, run_queue, NULL);
    is_kernel_running = !is_running;
    usleep((unsigned)strtoul(fake_setting("FAKE_NOTICE_US", "700"), NULL, 10));
    const bool is_written = dumps.is_armed && dump();
    if (is_written && !dumps.skips_abort)
        abort();
    if (is_resumed) {
        if (!is_running)
            pthread_create(&runner, NULL, run_queue, NULL);
        is_running = true;
        is_halted = is_kernel_running = false;
        usleep(23000);
    }
    end_context(is_written || !dumps.is_armed, is_running ? &runner : NULL);
    return unused;
}

void fake_fault(void)
{
    pthread_t handler;
    read_settings();
    if (fake_fault_is("copy")) {
        context_status = CUDA_ERROR_LAUNCH_FAILED;
    } else if (!atomic_exchange(&has_faulted, true)) {
        is_halted = is_kernel_running = true;
        pthread_create(&handler, NULL, handle_fault, NULL);
        pthread_detach(handler);
    }
}

void fake_copy_faults(void)
{
    atomic_compare_exchange_strong(&context_status, &(int){0}, CUDA_ERROR_LAUNCH_FAILED);
}

static struct pollfd requests = {.events = POLLIN};

static void *await_request(void *unused)
{
    return poll(&requests, 1, -1) == 1 && !getenv("FAKE_IGNORES_REQUESTS") ? handle_fault(unused)
                                                                           : NULL;
}

/* It crashes if it cannot make the FIFO, needs it for each context, and leaves it behind. */
void fake_offer_dumps(void)
{
    static bool has_offered;
    read_settings();
    ask_for_exceptions();
    const char *const path = getenv("CUDA_COREDUMP_PIPE");
    pthread_t listener;
    if (has_offered && access(path, R_OK) != 0)
        context_status = CUDA_ERROR_DEVICE_UNAVAILABLE;
    if (has_offered || !path ||
        strcmp(fake_setting("CUDA_ENABLE_USER_TRIGGERED_COREDUMP", ""), "1") != 0)
        return;
    has_offered = true;
    if (mkfifo(path, 0640) != 0)
        abort();
    requests.fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    pthread_create(&listener, NULL, await_request, NULL);
    pthread_detach(listener);
}

CUresult fake_context_status(void)
{
    if (!dumps.pid)
        read_settings();
    return (CUresult)context_status;
}

bool fake_is_halted(void)
{
    return is_halted;
}

bool fake_fault_holds_work(void)
{
    if (has_faulted && getenv("FAKE_SLEEPS")) {
        pthread_mutex_lock(&sleep_mutex);
        while (!has_told_sleepers)
            pthread_cond_wait(&sleep_condition, &sleep_mutex);
        pthread_mutex_unlock(&sleep_mutex);
    }
    return is_kernel_running || done < queued;
}

CUresult cuMemcpyAtoHAsync(void *to, CUarray from, size_t offset, size_t size, CUstream stream)
{
    (void)from, (void)offset, (void)size, (void)stream;
    if (!fake_queue_behind_fault((struct fake_work){.word = to, .is_copy = true}))
        *(int *)to = 0;
    return fake_context_status();
}

CUresult cuStreamAddCallback(CUstream stream, CUstreamCallback callback, void *data, unsigned flags)
{
    const CUresult status = flags ? CUDA_ERROR_INVALID_VALUE : fake_context_status();
    if (!status && !fake_queue_behind_fault((struct fake_work){.callback = callback, .data = data}))
        callback(stream, CUDA_SUCCESS, data);
    return status;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
