#include "intercept/hooks.h"

#include "intercept/around.h"
#include "intercept/binding.h"
#include "intercept/compiler_log.h"
#include "os/lock.h"
#include "os/modules.h"
#include "os/output.h"

#include <limits.h>
#include <stdatomic.h>

const struct listener *listener;

/* The runtime takes about 150, and each interposer may take as many again. */
enum { HOOK_COUNT = 512 };

DEFINE_LOCK(bindings)
struct binding bindings[HOOK_COUNT];
static size_t binding_count = LAUNCH_HOOK_COUNT;
static size_t launch_binding_count;

static _Thread_local struct hooked_thread hooked_thread;
pthread_key_t hooked_thread_key = PTHREAD_KEYS_MAX; /* no key, and so no value, unless it is made */

void prepare_hooks(const struct listener *given)
{
    listener = given;
    pthread_key_create(&hooked_thread_key, NULL);
    /* Careless programs use or delete key 0 without having made it, so it is left to them. */
    if (hooked_thread_key == 0) {
        hooked_thread_key = PTHREAD_KEYS_MAX;
        pthread_key_create(&hooked_thread_key, NULL);
        pthread_key_delete(0);
    }
}

struct hooked_thread *meet_hooked_thread(void)
{
    pthread_setspecific(hooked_thread_key, &hooked_thread);
    return &hooked_thread;
}

CUresult intercept_repeat(const struct driver_call *call)
{
    return call_next(call);
}

static CUresult give_status(void)
{
    return hooked_thread.call->status;
}

void intercept_answer(struct driver_call *call, CUresult status)
{
    call->status = status;
    call->next = __extension__(void *) give_status;
}

static void *bind_hook(const char *symbol, void *next, bool is_per_thread);

static void hook_what_was_looked_up(const struct driver_call *call)
{
    void **const found = as_pointer(call->arguments[1]);
    if (call->status == CUDA_SUCCESS && found && *found)
        *found = bind_hook(as_pointer(call->arguments[0]), *found,
                           call->arguments[3] & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
}

static CUresult make_unheard_call(struct driver_call *call)
{
    call->status = intercept_repeat(call);
    if (call->function->role == ROLE_LOOK_UP)
        hook_what_was_looked_up(call);
    else
        after_compiling(call);
    return call->status;
}

__attribute__((noinline)) static CUresult make_unbound_call(struct binding *binding,
                                                            struct driver_call *call)
{
    call->next = find_definition(binding->unbound_symbol);
    if (call->function->role != ROLE_COMPILE) /* a compiler may be unloaded */
        binding->next = call->next;
    return call->next ? binding->handler(call) : CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND;
}

static inline CUresult hand_over(struct binding *binding, struct driver_call *call)
{
    return __builtin_expect(call->next != NULL, true) ? binding->handler(call)
                                                      : make_unbound_call(binding, call);
}

#define DEFINE_ANY_HOOK(number) DEFINE_HOOK(number, hand_over)
/* clang-format off */
#define EACH_64(X, n) EACH_8(X, n##0) EACH_8(X, n##1) EACH_8(X, n##2) EACH_8(X, n##3) \
                      EACH_8(X, n##4) EACH_8(X, n##5) EACH_8(X, n##6) EACH_8(X, n##7)
#define EACH_HOOK(X) EACH_64(X, 00) EACH_64(X, 01) EACH_64(X, 02) EACH_64(X, 03) \
                     EACH_64(X, 04) EACH_64(X, 05) EACH_64(X, 06) EACH_64(X, 07)
EACH_HOOK(DEFINE_ANY_HOOK)
static any_function *const hooks[HOOK_COUNT] = {EACH_HOOK(LIST_HOOK)};
/* clang-format on */

static void *hook_of(size_t number)
{
    return __extension__(void *)(number < LAUNCH_HOOK_COUNT ? listener->launch_hooks[number]
                                                            : hooks[number]);
}

/* HOOK_COUNT if none is left. */
static size_t take_binding(bool is_bound_launch)
{
    if (is_bound_launch && launch_binding_count < LAUNCH_HOOK_COUNT)
        return launch_binding_count++;
    return binding_count < HOOK_COUNT ? binding_count++ : HOOK_COUNT;
}

static bool serves(size_t number, const char *symbol, const void *next)
{
    const struct binding *const binding = &bindings[number];
    if (!next)
        return strcmp(binding->unbound_symbol, symbol) == 0;
    return next == binding->next || next == hook_of(number);
}

static void *bind_hook(const char *symbol, void *next, bool is_per_thread)
{
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    const struct driver_function *const function = find_driver_function(symbol);
    if (!function)
        return next;
    lock_bindings();
    size_t number = 0;
    while (number < binding_count && !serves(number, symbol, next))
        number++;
    const bool is_new = number == binding_count;
    if (is_new)
        number = take_binding(next && function->role == ROLE_LAUNCH && function->deed != DEED_NONE);
    if (is_new && number < HOOK_COUNT) {
        struct binding *const binding = &bindings[number];
        binding->function = (struct hooked_function){*function, is_per_thread, ""};
        const char *const name = symbol + strspn(symbol, "_");
        FORMAT(binding->function.name, "%.*s", (int)strcspn(name, "_"), name);
        binding->next = next;
        binding->handler = function->role == ROLE_LOOK_UP || function->role == ROLE_COMPILE
                               ? make_unheard_call
                               : listener->handler_for(function->role);
        FORMAT(binding->unbound_symbol, "%s", next ? "" : symbol);
    }
    unlock_bindings();
    if (number < HOOK_COUNT)
        return hook_of(number);
    if (!atomic_flag_test_and_set(&has_warned))
        print_warning("%s is not watched: all %d hooks are in use", symbol, HOOK_COUNT);
    return next;
}

void *hook_for(const char *symbol, void *next)
{
    /* Of two versions of a compiler, only the loader knows which one an import means. */
    if (!next && compiler_module(symbol) && count_modules(compiler_module(symbol)) != 1)
        return NULL;
    return bind_hook(symbol, next, symbol[0] == 'c' && strstr(symbol, "_pt"));
}

const struct driver_call *intercept_current_call(void)
{
    return hooked_thread.call;
}

bool intercept_is_listening(void)
{
    return hooked_thread.is_listening;
}

bool intercept_mute(void)
{
    const bool was_listening = hooked_thread.is_listening;
    hooked_thread.is_listening = true;
    return was_listening;
}

void intercept_restore(const bool *was_listening)
{
    hooked_thread.is_listening = *was_listening;
}
