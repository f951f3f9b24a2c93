/* Getting the hooks into the program: through its imports, and through its calls of dlsym. */
#include "intercept/intercept.h"

#include "intercept/compiler_log.h"
#include "intercept/forward.h"
#include "intercept/hooks.h"
#include "intercept/imports.h"
#include "os/modules.h"
#include "util/text.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>

/* libc's, or another interposer's. */
static void *(*next_dlsym)(void *handle, const char *symbol);
static void *(*next_dlopen)(const char *library, int mode);
static int (*next_sigaction)(int number, const struct sigaction *action, struct sigaction *old);
static sighandler_t (*next_signal)(int number, sighandler_t handler);

/* A program that is not position-independent gives an import the address of its own PLT entry. */
static bool is_definition(void *address)
{
    Dl_info module;
    const ElfW(Sym) *symbol = NULL;
    return address && !(dladdr1(address, &module, (void **)&symbol, RTLD_DL_SYMENT) && symbol &&
                        symbol->st_shndx == SHN_UNDEF);
}

void *look_in(const char *library, const char *symbol)
{
    void *const handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
    void *const found = handle ? next_dlsym(handle, symbol) : NULL;
    if (handle)
        dlclose(handle);
    return found;
}

void *find_definition(const char *symbol)
{
    void *found = next_dlsym(RTLD_DEFAULT, symbol);
    if (!is_definition(found) && compiler_module(symbol))
        found = look_in(find_module(compiler_module(symbol)), symbol);
    else if (!is_definition(found))
        found = find_driver_function(symbol) ? look_in("libcuda.so.1", symbol)
                                             : next_dlsym(RTLD_NEXT, symbol);
    dlerror();
    return found;
}

static _Thread_local void *answer;

static void *give_answer(void)
{
    return answer;
}

__attribute__((used)) static void *choose_dlsym(void *handle, const char *symbol,
                                                const void *caller)
{
    /* RTLD_NEXT is an interposer's, which may be inside the very function that we would call. */
    if (handle == RTLD_NEXT || !symbol)
        return __extension__(void *) next_dlsym;
    intercept_new_modules();
    if (starts_with(symbol, "PyInit_"))
        listener->imports(place_address(next_dlsym(handle, symbol)).path);
    void *found = find_driver_function(symbol) ? next_dlsym(handle, symbol) : NULL;
    if (!found && handle == RTLD_DEFAULT && find_driver_function(symbol))
        found =
            look_in(place_address(caller).path, symbol); /* the default includes its own scope */
    if (!found)
        return __extension__(void *) next_dlsym;
    answer = hook_for(symbol, found);
    return __extension__(void *) give_answer;
}
DEFINE_FORWARDER(hooked_dlsym, choose_dlsym)

static void *fail_to_load(void)
{
    return NULL;
}

__attribute__((used)) static void *choose_dlopen(const char *library)
{
    if (library && !listener->may_load(library))
        return __extension__(void *) fail_to_load;
    return __extension__(void *) next_dlopen;
}
DEFINE_FORWARDER(drivers_dlopen, choose_dlopen)

static void drivers_abort(void)
{
    listener->aborts();
    abort();
}

static const char *drivers_getenv(const char *name)
{
    return listener->variable(name, getenv(name));
}

static int programs_sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    listener->takes_signal(number);
    return next_sigaction(number, action, old);
}

static sighandler_t programs_signal(int number, sighandler_t handler)
{
    listener->takes_signal(number);
    return next_signal(number, handler);
}

static void *choose_for_driver(const char *symbol, void *bound)
{
    (void)bound;
    if (strcmp(symbol, "dlopen") == 0)
        return __extension__(void *) drivers_dlopen;
    if (strcmp(symbol, "abort") == 0)
        return __extension__(void *) drivers_abort;
    return strcmp(symbol, "getenv") == 0 ? __extension__(void *) drivers_getenv : NULL;
}

/* A module that is bound to some other definition keeps it. */
#define REPLACING(name, hook) \
    (!bound || bound == __extension__(void *) next_##name ? __extension__(void *)(hook) : NULL)

static void *choose_for_program(const char *symbol, void *bound)
{
    if (symbol[0] == 'd' && strcmp(symbol, "dlsym") == 0)
        return REPLACING(dlsym, hooked_dlsym);
    if (symbol[0] == 's' && strcmp(symbol, "sigaction") == 0)
        return REPLACING(sigaction, programs_sigaction);
    if (symbol[0] == 's' && strcmp(symbol, "signal") == 0)
        return REPLACING(signal, programs_signal);
    return hook_for(symbol, bound);
}

/* The loader's list of modules only grows at its end, until one is removed. */
struct census {
    unsigned long long added;
    unsigned long long removed;
    size_t count;
};

/* Under the lock of that list. */
static struct census hooked;

static int take_census(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)size;
    struct census *const census = data;
    *census = (struct census){module->dlpi_adds, module->dlpi_subs, census->count + 1};
    return census->added == hooked.added;
}

struct round {
    struct census ready;
    size_t position;
};

static int hook_module(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)size;
    struct round *const round = data;
    if (module->dlpi_subs != round->ready.removed)
        return -1;
    const char *const file = file_name_of(module->dlpi_name);
    const bool is_new = hooked.removed != round->ready.removed || round->position >= hooked.count;
    /* The driver's other libraries are its own affair. */
    if (is_new && starts_with(file, "libcuda.so"))
        redirect_imports(module, choose_for_driver);
    else if (is_new && !starts_with(file, "libnvidia-") && !starts_with(file, "libcudadebugger"))
        redirect_imports(module, choose_for_program);
    if (++round->position < round->ready.count)
        return 0;
    hooked = round->ready;
    return 1;
}

void intercept_new_modules(void)
{
    struct round round;
    do {
        round = (struct round){0};
        if (visit_modules(take_census, &round.ready))
            return;
        /* A module is listed before it is relocated. This waits for any dlopen that is under way.
         */
        Dl_info unused;
        dladdr(&hooked, &unused);
    } while (visit_modules(hook_module, &round) < 0);
}

void intercept_listen(const struct listener *given)
{
    prepare_hooks(given);
    next_dlsym = dlsym;
    next_dlsym = __extension__(__typeof__(next_dlsym)) find_definition("dlsym");
    next_dlopen = __extension__(__typeof__(next_dlopen)) find_definition("dlopen");
    next_sigaction = __extension__(__typeof__(next_sigaction)) find_definition("sigaction");
    next_signal = __extension__(__typeof__(next_signal)) find_definition("signal");
    intercept_new_modules();
}
