#include "threads/stop.h"

#include "util/clock.h"
#include "util/text.h"

#include <elf.h>
#include <errno.h>
#include <pthread.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_MS = 200 };

#ifdef __x86_64__
static struct registers number_registers(const struct user_regs_struct *r)
{
    return (struct registers){UINT64_MAX,
                              {r->rax, r->rdx, r->rcx, r->rbx, r->rsi, r->rdi, r->rbp, r->rsp,
                               r->r8, r->r9, r->r10, r->r11, r->r12, r->r13, r->r14, r->r15,
                               r->rip}};
}

/* The thread may have just entered a call, such as epoll_wait, that any stop ends with EINTR. This
 * code of the kernel's makes the call again, unless a signal's handler is due. */
static void undo_interruption(pid_t thread, const struct user_regs_struct *raw)
{
    enum { ERESTARTNOHAND = 514 };
    const long call = (long)raw->orig_rax;
    if (call >= 0 && call != SYS_close && (long)raw->rax == -EINTR)
        ptrace(PTRACE_POKEUSER, thread, offsetof(struct user, regs.rax), (long)-ERESTARTNOHAND);
}
#else
static struct registers number_registers(const struct user_regs_struct *raw)
{
    struct registers registers = {.known = UINT64_MAX};
    memcpy(registers.values, raw->regs, sizeof raw->regs);
    registers.values[STACK_POINTER] = raw->sp;
    registers.values[INSTRUCTION] = raw->pc;
    return registers;
}

/* Here the result has overwritten the call's first argument, so it cannot be made again. */
static void undo_interruption(pid_t thread, const struct user_regs_struct *raw)
{
    (void)thread, (void)raw;
}
#endif

/* Sets `signal` to one that the thread was about to take. WNOWAIT leaves the status of a process
 * that ends to its parent, which may be us. */
static int await_stop(pid_t thread, long *signal)
{
    const double deadline = monotonic_ms() + PATIENCE_MS;
    do {
        siginfo_t event = {0};
        if (waitid(P_PID, (id_t)thread, &event, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL))
            return ESRCH;
        if (event.si_pid) {
            *signal = event.si_status >> 8 == PTRACE_EVENT_STOP ? 0 : event.si_status;
            return event.si_code == CLD_TRAPPED || event.si_code == CLD_STOPPED ? 0 : ESRCH;
        }
        usleep(10);
    } while (monotonic_ms() < deadline);
    return ETIMEDOUT;
}

struct tracing {
    const struct stop *stop;
    pid_t tracer;
    bool is_attached;
    int result;
};

static int look_and_detach(struct tracing *tracing, long signal)
{
    const struct stop *const stop = tracing->stop;
    struct user_regs_struct raw;
    struct iovec room = {&raw, sizeof raw};
    const bool has_registers =
        ptrace(PTRACE_GETREGSET, stop->thread, (long)NT_PRSTATUS, &room) == 0 &&
        room.iov_len == sizeof raw;
    if (has_registers) {
        undo_interruption(stop->thread, &raw);
        const struct registers registers = number_registers(&raw);
        stop->look(&registers, stop->data);
    }
    tracing->is_attached = ptrace(PTRACE_DETACH, stop->thread, NULL, signal) != 0;
    return has_registers ? 0 : ESRCH;
}

static int trace(struct tracing *tracing)
{
    const struct stop *const stop = tracing->stop;
    if (!stop->is_still_safe(stop->data))
        return EAGAIN;
    if (ptrace(PTRACE_SEIZE, stop->thread, NULL, NULL) != 0)
        return errno;
    tracing->is_attached = true;
    if (ptrace(PTRACE_INTERRUPT, stop->thread, NULL, NULL) != 0)
        return errno;
    long signal = 0;
    const int error = await_stop(stop->thread, &signal);
    return error ? error : look_and_detach(tracing, signal);
}

static void *run_tracer(void *data)
{
    struct tracing *const tracing = data;
    tracing->tracer = (pid_t)syscall(SYS_gettid);
    tracing->result = trace(tracing);
    return NULL;
}

/* A thread that has not stopped can be let go only by the end of its tracer, so each stop has one
 * of its own. The kernel lets go a little after pthread_join returns. */
int stop_and_look(const struct stop *stop)
{
    struct tracing tracing = {.stop = stop};
    pthread_t tracer;
    if (pthread_create(&tracer, NULL, run_tracer, &tracing) != 0)
        return ENOMEM;
    pthread_join(tracer, NULL);
    while (tracing.is_attached && syscall(SYS_tgkill, getpid(), tracing.tracer, 0) == 0)
        usleep(10);
    return tracing.result;
}
