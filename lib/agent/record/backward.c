#include "agent/record/backward.h"

#include "frameworks/autograd.h"
#include "frameworks/python.h"
#include "intercept/call.h"
#include "intercept/exports.h"
#include "intercept/imports.h"
#include "os/modules.h"
#include "util/hash.h"

#include <stdatomic.h>

static autograd_numbering *next_number_node, *number_thread;
static autograd_planning *next_plan_task;
static autograd_running *next_run_node;
static bool has_shared_nodes;
static uint32_t (*site_of_script)(void);

static atomic_bool is_following READ_BY_MOST_CALLS;
static _Thread_local const struct backward_step *current_step;

/* An entry is half of a fingerprint and a site. A newer one takes its place. */
enum { KEPT_FORWARD_SITES = 1 << 17, KEPT_CALLER_SITES = 1 << 12 };
static _Atomic uint64_t forward_sites[KEPT_FORWARD_SITES], caller_sites[KEPT_CALLER_SITES];

struct slot {
    _Atomic uint64_t *entry;
    uint64_t tag;
};

/* A thread's nodes are neighbours, for the CPU's caches. */
static struct slot slot_of_node(uint64_t thread, uint64_t number)
{
    const uint64_t first = hash_number(0, thread);
    return (struct slot){&forward_sites[(first + number) % KEPT_FORWARD_SITES],
                         hash_number(first, number) >> 32U};
}

static struct slot slot_of_task(const void *task)
{
    const uint64_t hash = hash_number(0, (uintptr_t)task);
    return (struct slot){&caller_sites[hash % KEPT_CALLER_SITES], hash >> 32U};
}

static void keep_site(struct slot slot)
{
    atomic_store_explicit(slot.entry, slot.tag << 32U | site_of_script(), memory_order_release);
}

static uint32_t site_kept(struct slot slot)
{
    const uint64_t entry = atomic_load_explicit(slot.entry, memory_order_acquire);
    return entry >> 32U == slot.tag ? (uint32_t)entry : 0;
}

__attribute__((hot)) static uint64_t number_node(void)
{
    const uint64_t number = next_number_node();
    keep_site(slot_of_node(number_thread(), number));
    return number;
}

static void plan_task(void *engine, void *root, void *task, uint64_t first_depth)
{
    keep_site(slot_of_task(task));
    next_plan_task(engine, root, task, first_depth);
}

static void leave_step(const struct backward_step *const *outer)
{
    current_step = *outer;
}

__attribute__((hot)) static void run_node(void *engine, void *const *task, void *node, void *inputs,
                                          void *queue)
{
    const struct node_identity identity = identify_node(node, has_shared_nodes);
    struct backward_step step = {identity.type,
                                 site_kept(slot_of_node(identity.thread, identity.number)),
                                 site_kept(slot_of_task(*task)), python_position(), 0};
    step.fingerprint = hash_number(hash_number(0, (uintptr_t)step.node_type),
                                   (uint64_t)step.forward_site << 32U | step.caller_site);
    __attribute__((cleanup(leave_step), unused)) const struct backward_step *const outer =
        current_step;
    current_step = step.caller_site ? &step : NULL;
    next_run_node(engine, task, node, inputs, queue);
}

__attribute__((hot)) const struct backward_step *current_backward_step(void)
{
    return atomic_load_explicit(&is_following, memory_order_relaxed) ? current_step : NULL;
}

bool is_following_backward(void)
{
    return is_following;
}

static void *choose_hook(const char *symbol, void *bound)
{
    if (strcmp(symbol, AUTOGRAD_NUMBER_NODE) == 0)
        return REPLACING(number_node, number_node);
    if (strcmp(symbol, AUTOGRAD_PLAN_TASK) == 0)
        return REPLACING(plan_task, plan_task);
    return strcmp(symbol, AUTOGRAD_RUN_NODE) == 0 ? REPLACING(run_node, run_node) : NULL;
}

static int hook_engine(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)size;
    (void)data;
    const char *const file = file_name_of(module->dlpi_name);
    if (starts_with(file, AUTOGRAD_LIBRARY) || starts_with(file, AUTOGRAD_PYTHON_LIBRARY))
        redirect_calls(module, choose_hook);
    return 0;
}

#define FIND(function, symbol) \
    ((function) = __extension__(__typeof__(function)) find_export(AUTOGRAD_LIBRARY, symbol).address)

void follow_backward(uint32_t (*take_site)(void))
{
    if (!find_module(AUTOGRAD_PYTHON_LIBRARY) || atomic_exchange(&is_following, true))
        return;
    site_of_script = take_site;
    has_shared_nodes = find_export(AUTOGRAD_LIBRARY, AUTOGRAD_MARK_OF_SHARED_NODES).address;
    if (FIND(next_number_node, AUTOGRAD_NUMBER_NODE) &&
        FIND(number_thread, AUTOGRAD_NUMBER_THREAD) && FIND(next_plan_task, AUTOGRAD_PLAN_TASK) &&
        FIND(next_run_node, AUTOGRAD_RUN_NODE))
        visit_modules(hook_engine, NULL);
}
