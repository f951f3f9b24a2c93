#include "threads/idle.h"

#include "threads/frames.h"
#include "util/text.h"

/* A pool's thread has such a frame only while it has work in hand. */
static bool is_work(const struct named_frame *frame)
{
    static const char *const marks[] = {"Buffer::waitRecv", "Buffer::waitSend",
                                        "AsyncWork::execute", "Engine::evaluate_function"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (strstr(frame->at.function, marks[i]))
            return true;
    const bool runs_future = strstr(frame->at.file, "/concurrent/futures/thread.py") &&
                             strcmp(last_name(frame), "run") == 0;
    return runs_future || is_entry(frame);
}

static bool is_in_any(const struct named_frame *frame, const char *const *modules)
{
    for (; *modules; modules++)
        if (starts_with(file_name_of(frame->at.module), *modules))
            return true;
    return false;
}

/* Our hooks are entered only on the way to the driver or NCCL. */
static bool is_drivers(const struct named_frame *frame)
{
    return starts_with(file_name_of(frame->at.module), "libcuda.so") ||
           frame->owner == OWNER_CUCHECK;
}

/* It started in a library whose threads only serve others, and may poll for ever. */
static bool is_service(const struct named_frame *start)
{
    static const char *const modules[] = {"libnccl", "libpmix", "libopen-pal", "libucs.", NULL};
    return is_drivers(start) || is_in_any(start, modules) ||
           starts_with(start->at.function, "nccl");
}

/* These wait for work by spinning. */
static bool spins_in_pool(const struct named_frame *inner, const struct named_frame *start)
{
    static const char *const modules[] = {"libgomp",  "libomp", "libiomp",
                                          "libnvomp", "libtbb", NULL};
    return starts_with(inner->at.function, "blas_thread_server") ||
           (is_in_any(inner, modules) && is_in_any(start, modules));
}

bool is_idle(const struct named_stack *stack, bool is_running)
{
    const struct named_frame *const start = outermost(stack, is_not_systems);
    if (innermost(stack, is_users))
        return false;
    if (start && start->owner == OWNER_CUCHECK)
        return true;
    if (innermost(stack, is_work))
        return false;
    if (!start)
        return !is_running;
    if (is_service(start))
        return true;
    return !innermost(stack, is_drivers) &&
           (!is_running || spins_in_pool(innermost(stack, is_not_systems), start));
}
