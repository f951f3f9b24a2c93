/* Toolkits are found by their runtime library, which even a wheel without nvcc has. */
#include "doctor.h"

#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_TOOLKITS = 48 };

struct search {
    struct examination *examination;
    size_t count;
    char *seen[MAX_TOOLKITS];
};

/* From the header beside the library if there is one, else from "libcudart.so.12.4.127". */
static int version_of(const char *library, const char *folder, bool *has_minor)
{
    static const char macro[] = "#define CUDART_VERSION";
    char line[PATH_MAX];
    FILE *const header = fopen(FORMAT(line, "%s/../include/cuda_runtime_api.h", folder), "re");
    long version = 0;
    while (header && !version && fgets(line, sizeof line, header))
        if (starts_with(line, macro))
            version = strtol(line + strlen(macro), NULL, 10);
    if (header)
        fclose(header);
    char *end = NULL;
    const char *const number = strstr(file_name_of(library), ".so.");
    const long major = number ? strtol(number + strlen(".so."), &end, 10) : 0;
    const bool from_header = version / 1000 == major || major <= 0 || major > 999;
    *has_minor = from_header || *end == '.';
    if (from_header)
        return (int)version;
    return (int)(major * 1000 + (*end == '.' ? strtol(end + 1, NULL, 10) % 100 * 10 : 0));
}

static void note_toolkit(struct examination *examination, const char *kind, const char *library)
{
    char folder[PATH_MAX];
    FORMAT(folder, "%.*s", (int)(file_name_of(library) - library - 1), library);
    bool has_minor = false;
    const int version = version_of(library, folder, &has_minor);
    char minor[16];
    FORMAT(minor, ".%d", version % 1000 / 10);
    const int driver = examination->driver_version;
    const bool too_new = driver && version / 1000 > driver / 1000;
    add_note(examination, too_new ? CUCHECK_SEVERITY_WARNING : CUCHECK_SEVERITY_OK, "toolkit",
             too_new ? "upgrade the driver, or use a toolkit of the driver's major version" : "",
             "CUDA %d%s (%s) in %s%s", version / 1000, has_minor ? minor : "", kind, folder,
             too_new ? ": too new for the driver, so its programs cannot start"
             : driver && version > driver
                 ? ": newer than the driver, which runs its cubins but not its PTX"
                 : "");
}

static void look_in(struct search *search, const char *kind, const char *root, const char *below)
{
    char pattern[PATH_MAX];
    glob_t matches = {0};
    if (root && glob(FORMAT(pattern, "%s%s/libcudart.so.*", root, below), GLOB_BRACE, NULL,
                     &matches) == 0) {
        for (size_t i = 0; i < matches.gl_pathc && search->count < MAX_TOOLKITS; i++) {
            char *const library = realpath(matches.gl_pathv[i], NULL);
            size_t known = 0;
            while (library && known < search->count && strcmp(search->seen[known], library) != 0)
                known++;
            if (library && known == search->count) {
                search->seen[search->count++] = library;
                note_toolkit(search->examination, kind, library);
            } else {
                free(library);
            }
            const char *const path = matches.gl_pathv[i];
            FORMAT(pattern, "%.*s../bin/nvcc", (int)(file_name_of(path) - path), path);
            if (!search->examination->toolkit_nvcc[0] && access(pattern, X_OK) == 0 &&
                !realpath(pattern, search->examination->toolkit_nvcc))
                search->examination->toolkit_nvcc[0] = '\0';
        }
        globfree(&matches);
    }
}

static void look_in_python(struct search *search)
{
    static const char *const list_paths[] = {"python3", "-c",
                                             "import sys; print(*sys.path, sep='\\n')", NULL};
    static struct outcome outcome;
    char *rest = NULL;
    if (!run_program(list_paths, search->examination->seconds, &outcome))
        return;
    for (const char *path = strtok_r(outcome.output, "\n", &rest); path;
         path = strtok_r(NULL, "\n", &rest))
        look_in(search, "pip", path, "/nvidia/*/lib");
}

void examine_toolkits(struct examination *examination)
{
    struct search search = {.examination = examination};
    look_in(&search, "system", "", "/{usr/local,opt}/cuda*/lib64");
    look_in(&search, "system", "", "/usr/{lib/*-linux-gnu,lib64}");
    look_in(&search, "system", "", "/opt/nvidia/hpc_sdk/*/*/cuda/*/lib64");
    look_in(&search, "CUDA_HOME", getenv("CUDA_HOME"), "/lib{64,}");
    look_in(&search, "CUDA_PATH", getenv("CUDA_PATH"), "/lib{64,}");
    look_in(&search, "conda", getenv("CONDA_PREFIX"), "/lib");
    look_in(&search, "conda", getenv("HOME"), "/{*conda*,.conda,miniforge*,*mamba*}/{,envs/*/}lib");
    look_in(&search, "conda", "", "/opt/conda/{,envs/*/}lib");
    look_in_python(&search);
    if (search.count == 0)
        add_note(examination, CUCHECK_SEVERITY_OK, "toolkit", "",
                 "none found; programs that bring their own runtime need none");
    while (search.count)
        free(search.seen[--search.count]);
}
