#include "threads/interpreter.h"

#include "util/text.h"

#include <fcntl.h>
#include <gelf.h>
#include <limits.h>
#include <unistd.h>

enum { MOST_INTERPRETERS = 64, THREAD_NEXT = 8 };

/* In glibc's struct pthread. Python's own note of the id is missing in 3.10, and stale in a child
 * of some later versions. */
#ifdef __x86_64__
enum { PTHREAD_ID = 720 };
#else
enum { PTHREAD_ID = 208 };
#endif

/* From 3.13 on, the runtime starts with a list of offsets. These are places in that list. */
enum {
    LISTED_FREE_THREADED = 16,
    LISTED_INTERPRETERS = 40,
    LISTED_NEXT_INTERPRETER = 64,
    LISTED_THREADS = 72,
};

enum symbol { RUNTIME, VERSION, NEW_IN_3_10, EVALUATE, SYMBOL_COUNT };

static void search_table(Elf *elf, Elf_Scn *section, uint64_t bias, uint64_t found[SYMBOL_COUNT])
{
    static const char *const names[SYMBOL_COUNT] = {"_PyRuntime", "Py_Version", "Py_NewRef",
                                                    "_PyEval_EvalFrameDefault"};
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNSYM)
        return;
    Elf_Data *const table = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(table, i, &symbol); i++) {
        const char *const name = elf_strptr(elf, header.sh_link, symbol.st_name);
        for (size_t j = 0; name && symbol.st_shndx != SHN_UNDEF && j < SYMBOL_COUNT; j++)
            if (!found[j] && strcmp(name, names[j]) == 0)
                found[j] = bias + symbol.st_value;
    }
}

/* Not mapped: a file that is cut short meanwhile would raise SIGBUS. */
static void find_symbols(const char *path, uint64_t bias, uint64_t found[SYMBOL_COUNT])
{
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return;
    elf_version(EV_CURRENT);
    Elf *const elf = elf_begin(file, ELF_C_READ, NULL);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        search_table(elf, section, bias, found);
    elf_end(elf);
    close(file);
}

static const struct python_layout *find_layout(struct target *target,
                                               const uint64_t symbols[SYMBOL_COUNT])
{
    if (!symbols[RUNTIME] || !symbols[NEW_IN_3_10])
        return NULL;
    if (!symbols[VERSION])
        return python_layout_of(10, false);
    const uint64_t version = read_word(target, symbols[VERSION]);
    const long minor = (long)(version >> 16U & 0xffU);
    const bool is_free_threaded =
        minor >= 13 && read_word(target, symbols[RUNTIME] + LISTED_FREE_THREADED);
    return version >> 24U == 3 ? python_layout_of(minor, is_free_threaded) : NULL;
}

static void list_threads(struct interpreter *interpreter, uint64_t state)
{
    const struct target *const target = interpreter->target;
    const uint64_t handle_offset = (uint64_t)interpreter->layout->outside.thread_handle;
    for (; state && interpreter->thread_count < MAX_PYTHON_THREADS;
         state = read_word(target, state + THREAD_NEXT)) {
        const uint64_t handle = read_word(target, state + handle_offset);
        interpreter->threads[interpreter->thread_count++] =
            (struct python_thread){(pid_t)(uint32_t)read_word(target, handle + PTHREAD_ID), state};
    }
}

static void list_interpreters(struct interpreter *interpreter, uint64_t runtime)
{
    const struct target *const target = interpreter->target;
    uint64_t first = (uint64_t)interpreter->layout->outside.runtime_interpreters;
    uint64_t threads = (uint64_t)interpreter->layout->outside.interpreter_threads;
    uint64_t next = 0;
    if (interpreter->layout->outside.runtime_interpreters < 0) {
        first = read_word(target, runtime + LISTED_INTERPRETERS);
        threads = read_word(target, runtime + LISTED_THREADS);
        next = read_word(target, runtime + LISTED_NEXT_INTERPRETER);
    }
    uint64_t state = read_word(target, runtime + first);
    for (int i = 0; state && i < MOST_INTERPRETERS; i++, state = read_word(target, state + next))
        list_threads(interpreter, read_word(target, state + threads));
}

void find_interpreter(struct target *target, struct interpreter *interpreter)
{
    char link_path[64];
    char executable[PATH_MAX] = "";
    FORMAT(link_path, "/proc/%d/exe", target_thread(target));
    const struct module *const program = readlink(link_path, executable, sizeof executable - 1) > 0
                                             ? module_named(target, executable)
                                             : NULL;
    const struct module *const library = module_named(target, "libpython3.1");
    /* The program comes first, as for the loader: it may hold copies of the library's variables. */
    uint64_t symbols[SYMBOL_COUNT] = {0};
    if (program)
        find_symbols(link_path, program->bias, symbols);
    if (library && library->has_file)
        find_symbols(library->path, library->bias, symbols);
    interpreter->target = target;
    interpreter->layout = find_layout(target, symbols);
    interpreter->module = module_at(target, symbols[EVALUATE]);
    interpreter->launcher = starts_with(file_name_of(executable), "python") ? program : NULL;
    interpreter->thread_count = 0;
    if (interpreter->layout)
        list_interpreters(interpreter, symbols[RUNTIME]);
}
