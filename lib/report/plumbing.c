#include "report/plumbing.h"

#include "protocol/frame_owner.h"
#include "status/table.h"
#include "util/text.h"

#include <ctype.h>
#include <unistd.h>

/* Under Python, a framework's C++ frames would crowd out the script's. */
enum { UNEXPLAINED_UNDER_SCRIPT = 1 };

bool is_runtime_frame(const cucheck_frame *frame)
{
    const char *const name = frame->function;
    const bool is_named_so = starts_with(name, "__cuda") || starts_with(name, "libcudart_static") ||
                             starts_with(name, "cudart::") ||
                             (starts_with(name, "cuda") && isupper((unsigned char)name[4]));
    return starts_with(file_name_of(frame->module), "libcudart.") || (is_named_so && !*frame->file);
}

/* UCX patches our hooks, so its frames, and ours above them, may start a stack. */
static bool is_interposers(const cucheck_frame *frame)
{
    const char *const module = file_name_of(frame->module);
    return starts_with(module, "libucm") || strcmp(module, "watcher.so") == 0 ||
           (starts_with(module, "libcucheck.so") && strstr(frame->file, "intercept/"));
}

static bool is_in_toolkit_header(const cucheck_frame *frame)
{
    return strstr(frame->file, "/cuda_runtime.h") || strstr(frame->file, "/crt/");
}

bool is_script_frame(const cucheck_frame *frame)
{
    return strcmp(frame->module, SCRIPT_MODULE) == 0;
}

/* A wheel may have lines, as CuPy's does. Its sources are then on the machine that built it, unless
 * the extension is the user's own. */
bool is_packages_frame(const cucheck_frame *frame)
{
    if (is_script_frame(frame))
        return is_library_script(frame->file, frame->function);
    return strstr(frame->module, "/lib-dynload/") || is_in_python_package(frame->file) ||
           (is_in_python_package(frame->module) && access(frame->file, F_OK) != 0);
}

static bool is_stub(const cucheck_frame *frame)
{
    return strstr(frame->function, "__device_stub");
}

/* nvcc gives each kernel a host function of the same name, which only calls its stub. The stub's
 * name holds the kernel's: mangled, or for a template, as it is. */
static bool is_named_in_stub(const char *function, const char *stub)
{
    static const char unnamed[] = "(anonymous namespace)";
    const char *const scope = strstr(function, unnamed);
    const char *end = function + strcspn(function, "<(");
    if (end == scope)
        end += strlen(unnamed) + strcspn(scope + strlen(unnamed), "<(");
    const char *name = end;
    while (name > function && !strchr(" :", name[-1]))
        name--;
    const int length = (int)(end - name);
    char mangled[256];
    char plain[256];
    FORMAT(mangled, "%d%.*s", length, length, name);
    FORMAT(plain, "__device_stub_%.*s<", length, name);
    return length && (strstr(stub, mangled) || strstr(stub, plain));
}

bool is_library_frame(const cucheck_frame *frames, size_t index)
{
    const cucheck_frame *const frame = &frames[index];
    if (is_stub(frame) ||
        (index && is_stub(frame - 1) && is_named_in_stub(frame->function, frame[-1].function)))
        return true;
    const char *const module = file_name_of(frame->module);
    const bool is_system = starts_with(module, "libc.so") || starts_with(module, "libstdc++.so") ||
                           starts_with(module, "libpthread.so");
    return is_system || is_packages_frame(frame) || is_runtime_frame(frame) ||
           library_of_module(module) != CUCHECK_LIB_INVALID || is_library_file(frame->file);
}

/* The host's function of that name only passes the arguments on. */
static bool is_stub_of(const char *kernel, const char *function)
{
    const char *const found = kernel && *kernel ? strstr(function, kernel) : NULL;
    return found && found < function + strcspn(function, "<(") + 1 &&
           (found == function || strchr(" :", found[-1])) && strchr("<(", found[strlen(kernel)]);
}

struct survey {
    const char *kernel;
    size_t seen;
    size_t leading;
    size_t first_own; /* the count of frames before the user's, plus 1; 0 if there is none */
    char stub[512];   /* the function of the frame before, if that is a stub */
};

static bool survey_frame(const cucheck_frame *frame, void *data)
{
    struct survey *const survey = data;
    const bool follows_runtime = survey->seen++ == survey->leading && survey->leading;
    const bool is_kernels_twin = *survey->stub && is_named_in_stub(frame->function, survey->stub);
    FORMAT(survey->stub, "%s", is_stub(frame) ? frame->function : "");
    if (is_kernels_twin || is_runtime_frame(frame) || is_interposers(frame) ||
        is_in_toolkit_header(frame) || is_stub(frame) ||
        (follows_runtime && is_stub_of(survey->kernel, frame->function)))
        survey->leading = survey->seen;
    else if (library_of_module(frame->module) != CUCHECK_LIB_INVALID ||
             is_in_library_header(frame->file))
        survey->leading = survey->seen - 1; /* its outermost is the function that was called */
    else if (*frame->file && !is_packages_frame(frame))
        survey->first_own = survey->seen;
    return !survey->first_own;
}

struct trimming plan_trimming(const struct saved_stack *stack, const char *kernel, bool is_brief)
{
    struct survey survey = {.kernel = kernel};
    saved_stack_visit(stack, survey_frame, &survey);
    if (is_brief && survey.first_own)
        return (struct trimming){survey.first_own - 1, 0};
    if (!frames_of(stack)->has_script)
        return (struct trimming){survey.leading < survey.seen ? survey.leading : 0, SIZE_MAX};
    return (struct trimming){survey.leading, is_brief ? 0 : UNEXPLAINED_UNDER_SCRIPT};
}

bool is_trimmed(struct trimming *trimming, const cucheck_frame *frame)
{
    if (trimming->leading) {
        trimming->leading--;
        return true;
    }
    if (*frame->file || !trimming->unexplained)
        return !*frame->file;
    trimming->unexplained--;
    return false;
}
