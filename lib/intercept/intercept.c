/* Getting the hooks into the program: through its imports, and through its calls of dlsym. */
#include "intercept/intercept.h"

#include "intercept/describe.h"
#include "intercept/forward.h"
#include "intercept/hooks.h"
#include "intercept/lookup.h"
#include "intercept/vendor_output.h"
#include "os/modules.h"
#include "util/text.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>

/* libc's, or another interposer's. */
static int (*next_sigaction)(int number, const struct sigaction *action, struct sigaction *old);
static sighandler_t (*next_signal)(int number, sighandler_t handler);

static import_chooser *choose_for_all, *choose_for_buffers;

static _Thread_local void *answer;

static void *give_answer(void)
{
    return answer;
}

/* What to give in place of the loader's answer, or NULL. */
static void *look_up_hook(void *handle, const char *symbol, const void *caller)
{
    if (starts_with(symbol, "dladdr")) {
        void *const found = next_dlsym(handle, symbol);
        return found ? choose_dladdr(symbol, found) : NULL;
    }
    if (!find_driver_function(symbol, 0))
        return NULL;
    void *found = next_dlsym(handle, symbol);
    if (!found && handle == RTLD_DEFAULT) /* which includes the caller's own scope */
        found = look_in(place_address(caller).path, symbol);
    return found ? hook_for(symbol, found) : NULL;
}

__attribute__((used)) static void *choose_dlsym(void *handle, const char *symbol,
                                                const void *caller)
{
    /* Only the loader knows what comes after the caller, so it must find the hook by itself. */
    if (client && symbol && handle == RTLD_NEXT && find_driver_function(symbol, 0))
        hook_export(symbol);
    /* RTLD_NEXT is an interposer's, which may be inside the very function that we would call. */
    if (handle == RTLD_NEXT || !symbol)
        return __extension__(void *) next_dlsym;
    intercept_new_modules();
    if (!client)
        return __extension__(void *) next_dlsym;
    if (starts_with(symbol, "PyInit_"))
        client->imports(place_address(next_dlsym(handle, symbol)).path);
    answer = look_up_hook(handle, symbol, caller);
    return answer ? __extension__(void *) give_answer : __extension__(void *) next_dlsym;
}
DEFINE_FORWARDER(hooked_dlsym, choose_dlsym)

static int programs_sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    client->takes_signal(number);
    return next_sigaction(number, action, old);
}

static sighandler_t programs_signal(int number, sighandler_t handler)
{
    client->takes_signal(number);
    return next_signal(number, handler);
}

static void *choose_dlsym_import(const char *symbol, void *bound)
{
    return strcmp(symbol, "dlsym") == 0 ? REPLACING(dlsym, hooked_dlsym) : NULL;
}

static void *choose_for_program(const char *symbol, void *bound)
{
    if (starts_with(symbol, "dl"))
        return symbol[2] == 's' ? choose_dlsym_import(symbol, bound) : choose_dladdr(symbol, bound);
    if (!choose_for_all && symbol[0] == 's' && strcmp(symbol, "sigaction") == 0)
        return REPLACING(sigaction, programs_sigaction);
    if (!choose_for_all && symbol[0] == 's' && strcmp(symbol, "signal") == 0)
        return REPLACING(signal, programs_signal);
    return hook_for(symbol, bound);
}

/* On a page of its own, since a patcher may leave it read-only. */
static void **drivers_dlopen_slot;

void *drivers_next_dlopen(void)
{
    return drivers_dlopen_slot ? *drivers_dlopen_slot : __extension__(void *) dlopen;
}

static void *choose_for_driver(const char *symbol, void *bound)
{
    void *const chosen = client->choose_for_driver(symbol, bound);
    if (chosen && !drivers_dlopen_slot && strcmp(symbol, "dlopen") == 0) {
        void **const slot =
            mmap(NULL, sizeof *slot, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (slot != MAP_FAILED) {
            *slot = bound ? bound : drivers_next_dlopen();
            drivers_dlopen_slot = slot;
        }
    }
    return chosen;
}

/* An import patcher takes every module's dlopen, to hear of new modules, and UCX takes it again
 * after each one. It is given a slot that comes after our replacement. */
static void hook_driver(const struct dl_phdr_info *driver)
{
    redirect_imports(driver, choose_for_driver);
    if (drivers_dlopen_slot)
        offer_other_slot(driver, "dlopen", drivers_dlopen_slot);
}

void intercept_libc(import_chooser *for_all, import_chooser *for_buffers)
{
    choose_for_all = for_all;
    choose_for_buffers = for_buffers;
}

/* Of the last two, vendor_output.c must find fwrite as the loader bound it. */
static bool passes_only_own_buffers(const char *file)
{
    return starts_with(file, DRIVER_FILE) || starts_with(file, "libcudadebugger") ||
           starts_with(file, "libnvidia-") || starts_with(file, "libcublas") ||
           starts_with(file, "libcusparse");
}

static void hook_module(const struct dl_phdr_info *module)
{
    const char *const file = file_name_of(module->dlpi_name);
    if (choose_for_all)
        redirect_imports(module, choose_for_all);
    if (choose_for_buffers && !passes_only_own_buffers(file))
        redirect_imports(module, choose_for_buffers);
    /* The driver's other libraries are its own affair. */
    if (starts_with(file, DRIVER_FILE))
        hook_driver(module);
    else if (starts_with(file, "libcudadebugger"))
        redirect_imports(module, client->choose_for_debugger);
    else if (!starts_with(file, "libnvidia-"))
        redirect_imports(module, choose_for_program);
}

/* With no client, dlsym is hooked only to learn of new modules. */
static void hook_for_vendor_output(const struct dl_phdr_info *module)
{
    const char *const file = file_name_of(module->dlpi_name);
    hook_vendor_output(module);
    if (!client && !starts_with(file, DRIVER_FILE) && !starts_with(file, "libnvidia-"))
        redirect_imports(module, choose_dlsym_import);
}

static atomic_bool wants_vendor_output;

/* Each module is hooked once, or we would wrap the patches that came after ours. */
void intercept_new_modules(void)
{
    static struct census hooked;
    static struct census hooked_for_output;
    if (client)
        visit_new_modules(&hooked, hook_module);
    if (wants_vendor_output)
        visit_new_modules(&hooked_for_output, hook_for_vendor_output);
}

static void find_replaced_functions(void)
{
    prepare_lookups();
    prepare_dladdr();
    next_sigaction = __extension__(__typeof__(next_sigaction)) find_definition("sigaction");
    next_signal = __extension__(__typeof__(next_signal)) find_definition("signal");
}

void intercept_start(const struct intercept_client *given)
{
    if (!next_sigaction)
        find_replaced_functions();
    prepare_hooks();
    client = given;
    intercept_new_modules();
}

void intercept_vendor_output(void)
{
    if (wants_vendor_output)
        return;
    if (!next_sigaction)
        find_replaced_functions();
    prepare_vendor_output();
    wants_vendor_output = true;
    intercept_new_modules();
}
