#include "frameworks/python_display.h"

#include "frameworks/python_symbols.h"
#include "util/text.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef struct python_object object;

/* All are in Python's stable ABI. */
static struct {
    bool is_usable;
    object *const *runtime_error;
    int (*is_running)(void);
    int (*call_soon)(int (*function)(void *), void *data);
    void (*raise_object)(object *type, object *value);
    void (*raise_text)(object *type, const char *text);
    int (*is_raised)(object *type);
    void (*take_error)(object **type, object **value, object **traceback);
    void (*make_error)(object **type, object **value, object **traceback);
    void (*restore_error)(object *type, object *value, object *traceback);
    void (*clear_error)(void);
    object *(*to_string)(object *value);
    const char *(*to_utf8)(object *string, size_t *length);
    object *(*call_method)(object *self, const char *name, const char *format, ...);
    int (*has_attribute)(object *self, const char *name);
    object *(*import)(const char *name);
    void (*release)(object *value);
} python;

void python_display_find(void)
{
    python.is_usable =
        FIND(is_running, "Py_IsInitialized") && FIND(runtime_error, "PyExc_RuntimeError") &&
        FIND(call_soon, "Py_AddPendingCall") && FIND(raise_object, "PyErr_SetObject") &&
        FIND(raise_text, "PyErr_SetString") && FIND(is_raised, "PyErr_ExceptionMatches") &&
        FIND(take_error, "PyErr_Fetch") && FIND(make_error, "PyErr_NormalizeException") &&
        FIND(restore_error, "PyErr_Restore") && FIND(clear_error, "PyErr_Clear") &&
        FIND(to_string, "PyObject_Str") && FIND(to_utf8, "PyUnicode_AsUTF8AndSize") &&
        FIND(call_method, "PyObject_CallMethod") && FIND(has_attribute, "PyObject_HasAttrString") &&
        FIND(import, "PyImport_ImportModule") && FIND(release, "Py_DecRef");
    dlerror();
}

/* Never freed, since another thread may be reading it. */
static const char *_Atomic latest_note;

/* How PyTorch, CuPy, Triton, JAX and the libraries word a status. */
static bool is_cudas(object *error)
{
    static const char *const marks[] = {
        "CUDA error", "CUDA driver error", "CUDA_ERROR", "cudaError",
        "[CUDA]",     "_STATUS_",          "CUFFT_",     "NCCL error"};
    object *const string = python.to_string(error);
    const char *const words = string ? python.to_utf8(string, NULL) : NULL;
    bool is_marked = false;
    for (size_t i = 0; words && i < COUNT_OF(marks); i++)
        is_marked |= strstr(words, marks[i]) != NULL;
    python.release(string);
    return is_marked;
}

/* Its type, arguments and text stay as they are. One that has notes is being raised again.
 * Once Python is ending, each of CuPy's destructors would repeat the note. */
static void annotate_raised(void)
{
    object *type;
    object *error;
    object *traceback;
    if (!python.is_running() || !python.is_raised(*python.runtime_error))
        return;
    python.take_error(&type, &error, &traceback);
    python.make_error(&type, &error, &traceback);
    if (is_cudas(error) && !python.has_attribute(error, "__notes__"))
        python.release(python.call_method(error, "add_note", "s", latest_note));
    python.restore_error(type, error, traceback); /* which drops any error of ours, as in 3.10 */
}

static void raise_object(object *type, object *value)
{
    python.raise_object(type, value);
    annotate_raised();
}

static void raise_text(object *type, const char *text)
{
    python.raise_text(type, text);
    annotate_raised();
}

#define REPLACE(member, name)                                                                  \
    if (strcmp(symbol, name) == 0 && (!bound || bound == __extension__(void *) python.member)) \
    return __extension__(void *)(member)

void *choose_python_raiser(const char *symbol, void *bound)
{
    REPLACE(raise_object, "PyErr_SetObject");
    REPLACE(raise_text, "PyErr_SetString");
    return NULL;
}

/* Any other stand-in for stderr is the program's own, and may hold a lock or be compared with
 * something. ipykernel may be copying descriptor 2 to the cell already. Numba raises from Python,
 * so its class gets the note. */
static const char script[] =
    "import sys\n"
    "def name_cell(file):\n"
    "    try:\n"
    "        return ' "
    "'.join(sys.modules['IPython'].get_ipython().compile.format_code_name(file[0]))\n"
    "    except Exception:\n"
    "        return file[0]\n"
    "if type(sys.stderr).__module__.startswith('ipykernel.'):\n"
    "    if not (is_on_own_stderr and getattr(sys.stderr, '_should_watch', False)):\n"
    "        import re\n"
    "        text = report.decode(errors='replace')\n"
    "        sys.stderr.write(re.sub(r'/\\S*ipykernel_\\d+/\\d+\\.py', name_cell, text))\n"
    "numba = sys.modules.get('numba.cuda.cudadrv.driver')\n"
    "if note and numba:\n"
    "    numba.CudaAPIError.__notes__ = [note]\n";

struct request {
    const char *note;
    bool is_on_own_stderr;
    char report[];
};

static int show_on_main_thread(void *data)
{
    struct request *const request = data;
    object *const builtins = python.import("builtins");
    object *const result =
        builtins ? python.call_method(builtins, "exec", "s{sysisz}", script, "report",
                                      request->report, "is_on_own_stderr",
                                      request->is_on_own_stderr, "note", request->note)
                 : NULL;
    python.release(result);
    python.release(builtins);
    free(request);
    python.clear_error();
    return 0;
}

bool python_display(const char *report, bool is_on_own_stderr, const char *note)
{
    const size_t size = strlen(report) + 1;
    struct request *const request =
        python.is_usable && python.is_running() ? malloc(sizeof *request + size) : NULL;
    if (!request)
        return false;
    request->note = note ? strdup(note) : NULL;
    request->is_on_own_stderr = is_on_own_stderr;
    memcpy(request->report, report, size);
    if (request->note)
        latest_note = request->note;
    const bool has_note = request->note != NULL;
    if (python.call_soon(show_on_main_thread, request) != 0)
        free(request);
    return has_note;
}
