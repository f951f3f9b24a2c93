#include "intercept/hooks.h"

#include "frameworks/nccl.h"
#include "intercept/compiler_log.h"
#include "intercept/entry.h"
#include "intercept/lookup.h"
#include "os/lock.h"
#include "os/modules.h"
#include "os/output.h"
#include "util/repeat.h"

#include <stdatomic.h>

const struct intercept_client *client;

/* The runtime takes about 220, and another interposer may take as many again. */
enum { HOOK_COUNT = 512 };

struct binding {
    _Alignas(64) void *_Atomic next; /* a call reads only the first cache line */
    CUresult (*make_call)(struct driver_call *call);
    struct hooked_function function;
    char unbound_symbol[FUNCTION_NAME_SIZE]; /* "" if `next` was known */
    struct binding *_Atomic same;            /* the hook that such an import turned out to have */
    const char *_Atomic exported_as;         /* if the driver's own table now gives this hook */
};

DEFINE_LOCK(bindings)
static struct binding bindings[HOOK_COUNT];
static _Atomic size_t binding_count;

static CUresult enter_unbound_hook(struct binding *binding, struct driver_call *call);

/* The rest of the call is left to whoever makes it: clearing it would cost more than the hook. */
__attribute__((hot, noinline)) static CUresult enter_hook(struct binding *binding,
                                                          struct driver_call *call)
{
    call->hooked = &binding->function;
    call->is_answered = call->is_altered = false;
    call->next = binding->next;
    return call->next ? binding->make_call(call) : enter_unbound_hook(binding, call);
}

#define DEFINE_HOOK(number)                                                       \
    __attribute__((used)) static CUresult hook_##number(ANY_PARAMETERS)           \
    {                                                                             \
        struct driver_call call;                                                  \
        const uintptr_t arguments[] = {a, b, c, d, e, f, g, h, i, j, k, l, m, n}; \
        memcpy(call.arguments, arguments, sizeof arguments);                      \
        call.caller = __builtin_return_address(0);                                \
        call.frame = __builtin_frame_address(0);                                  \
        return enter_hook(&bindings[number], &call);                              \
    }                                                                             \
    DEFINE_ENTRY(hook_entry_##number, hook_##number)
#define LIST_HOOK(number) hook_entry_##number,

/* Hooks differ only in their binding, whose number they spell in octal. */
/* clang-format off */
#define EACH_HOOK(X) EACH_64(X, 00) EACH_64(X, 01) EACH_64(X, 02) EACH_64(X, 03) \
                     EACH_64(X, 04) EACH_64(X, 05) EACH_64(X, 06) EACH_64(X, 07)
EACH_HOOK(DEFINE_HOOK)
static const unsigned char *const hooks[HOOK_COUNT] = {EACH_HOOK(LIST_HOOK)};
/* clang-format on */

static void *hook_of(const struct binding *binding)
{
    return (void *)hooks[binding - bindings];
}

void prepare_hooks(void)
{
    for (size_t i = 0; i < HOOK_COUNT; i++)
        prepare_entry(hooks[i]);
}

/* A function has one hook however it was found, so that a patch on that hook sees all its calls. */
static struct binding *find_binding(const void *function)
{
    for (struct binding *each = bindings; each < bindings + binding_count; each++)
        if (function == each->next || function == hook_of(each))
            return each;
    return NULL;
}

static struct binding *find_unbound(const char *symbol)
{
    for (struct binding *each = bindings; each < bindings + binding_count; each++)
        if (strcmp(each->unbound_symbol, symbol) == 0)
            return each;
    return NULL;
}

/* Goes through the function's own hook only where another tool has patched that. */
static CUresult call_like(const struct binding *same, struct binding *binding,
                          struct driver_call *call)
{
    const bool is_patched = !binding->function.nccl && is_entry_patched(hook_of(same));
    call->next = is_patched ? hook_of(same) : same->next;
    return is_patched ? call_driver(call) : binding->make_call(call);
}

/* Only the driver's functions and NCCL's are remembered, since other libraries may be unloaded. */
__attribute__((noinline)) static CUresult bind_late(struct binding *binding,
                                                    struct driver_call *call)
{
    call->next = find_definition(binding->unbound_symbol);
    if (!call->next)
        return CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND;
    if (binding->function.nccl)
        pin_module(call->next);
    lock_bindings();
    struct binding *const same = find_binding(call->next);
    if (binding->function.nccl || !library_of_function(binding->unbound_symbol)) {
        binding->same = same;
        binding->next = same && same != binding ? NULL : call->next;
    }
    unlock_bindings();
    return same ? call_like(same, binding, call) : binding->make_call(call);
}

__attribute__((noinline)) static CUresult enter_unbound_hook(struct binding *binding,
                                                             struct driver_call *call)
{
    const struct binding *const same = binding->same;
    return same ? call_like(same, binding, call) : bind_late(binding, call);
}

static void *bind_hook(const char *symbol, int version, void *next, bool is_per_thread);

/* cuGetProcAddress(name, &function, version, flags) */
static CUresult make_look_up(struct driver_call *call)
{
    const CUresult status = call_driver(call);
    void **const found = as_pointer(call->arguments[1]);
    if (status == CUDA_SUCCESS && found && *found)
        *found = bind_hook(as_pointer(call->arguments[0]), (int)call->arguments[2], *found,
                           call->arguments[3] & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
    return status;
}

static CUresult make_compiler_call(struct driver_call *call)
{
    call->status = call_driver(call);
    after_compiling(call);
    return call->status;
}

static CUresult make_profiler_call(struct driver_call *call)
{
    client->attaches_profiler();
    return call_driver(call);
}

static void fill_binding(struct binding *binding, const struct driver_function *function,
                         const char *symbol, void *next, bool is_per_thread)
{
    const char *const name = symbol + strspn(symbol, "_");
    binding->function = (struct hooked_function){client->choose_listeners(function), *function,
                                                 is_per_thread, "", find_nccl_function(symbol)};
    FORMAT(binding->function.name, "%.*s", (int)strcspn(name, "_"), name);
    FORMAT(binding->unbound_symbol, "%s", next ? "" : symbol);
    binding->next = next;
    if (function->operation == OP_LOOK_UP)
        binding->make_call = make_look_up;
    else if (function->operation == OP_NCCL)
        binding->make_call = client->make_nccl_call;
    else if (function->operation == OP_COMPILE)
        binding->make_call = make_compiler_call;
    else if (function->operation == OP_ATTACH_PROFILER)
        binding->make_call = make_profiler_call;
    else
        binding->make_call = client->make_call;
}

static void *bind_hook(const char *symbol, int version, void *next, bool is_per_thread)
{
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    const struct driver_function *const function = find_driver_function(symbol, version);
    if (!function)
        return next;
    lock_bindings();
    struct binding *binding = next ? find_binding(next) : find_unbound(symbol);
    if (!binding && binding_count < HOOK_COUNT) {
        binding = &bindings[binding_count];
        fill_binding(binding, function, symbol, next, is_per_thread);
        binding_count++;
    }
    unlock_bindings();
    if (binding)
        return hook_of(binding);
    if (!atomic_flag_test_and_set(&has_warned))
        print_warning("%s is not watched: all %d hooks are in use", symbol, HOOK_COUNT);
    return next;
}

void *hook_for(const char *symbol, void *next)
{
    /* Of two versions of a library, only the loader knows which one an import means. */
    const char *const library = next ? NULL : library_of_function(symbol);
    if (library && count_modules(library) != 1)
        return NULL;
    return bind_hook(symbol, 0, next, symbol[0] == 'c' && strstr(symbol, "_pt"));
}

void hook_export(const char *symbol)
{
    const struct export export = find_export(DRIVER_FILE, symbol);
    void *const hook = export.address ? hook_for(symbol, export.address) : NULL;
    if (hook == export.address)
        return;
    find_binding(hook)->exported_as = export.name;
    redirect_export(DRIVER_FILE, symbol, hook);
}

struct export behind_hook(const void *address)
{
    const struct binding *const binding = address ? find_binding(address) : NULL;
    if (!binding || hook_of(binding) != address)
        return (struct export){0};
    return (struct export){binding->next, binding->exported_as};
}
