#include "frameworks/inductor.h"

#include "os/clock.h"
#include "os/whole_file.h"
#include "util/text.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static const char *start_of_line(const char *text, const char *at)
{
    const char *const before = memrchr(text, '\n', (size_t)(at - text));
    return before ? before + 1 : text;
}

struct comment {
    const char *start;
    const char *end;
};

/* # Graph fragment:
 * #   %relu : Tensor "f32[4, 64]" = call_function[target=torch.ops.aten.relu.default](...)
 * triton_poi_fused_relu_0 = async_compile.triton(
 *
 * A kernel may serve several places, and the comment is about the first. */
static struct comment find_operations(const char *script, int line)
{
    char kernel[256];
    char mark[300];
    const char *const launch = find_line(script, line);
    if (!launch || sscanf(launch, " %255[^.\n]", kernel) != 1)
        return (struct comment){0};
    const char *const first = strstr(script, FORMAT(mark, " %s.run(", kernel));
    const char *const end = strstr(script, FORMAT(mark, "\n%s = async_compile.", kernel));
    if (!first || !end || start_of_line(script, first) != launch)
        return (struct comment){0};
    const char *start = end + 1;
    while (start > script && *start_of_line(script, start - 1) == '#')
        start = start_of_line(script, start - 1);
    return (struct comment){start, end};
}

/* # File: model.py:5 in forward, code: x = self.embed(ids)
 * embedding: "f32[4, 64]" = torch.ops.aten.embedding.default(...)
 *
 * Returns the code, or NULL. */
static const char *find_origin(struct whole_file graph, const char *operation,
                               struct compiled_line *origin)
{
    static const char indent[] = "\n        ";
    char mark[300];
    FORMAT(mark, "%s%s: \"", indent, operation);
    const char *at = memmem(graph.text, graph.size, mark, strlen(mark));
    while (at && starts_with(at, indent) && at[1 + strspn(at + 1, " ")] != '#')
        at = memrchr(graph.text, '\n', (size_t)(at - graph.text));
    char comment[1024];
    const char *const file =
        at ? strstr(FORMAT(comment, "%.*s", (int)strcspn(at + 1, "\n"), at + 1), "File: ") : NULL;
    int length = 0;
    if (!file || // NOLINTNEXTLINE(cert-err34-c): a wrong number names no line of the file
        sscanf(file, "File: %511[^:]:%d in %127[^,], code:%n", origin->file, &origin->line,
               origin->function, &length) != 3 ||
        !length)
        return NULL;
    return at + 1 + (file - comment) + length;
}

static bool has_code(const char *line, const char *code)
{
    const size_t length = strcspn(code, "\n");
    line += strspn(line, " \t");
    return strncmp(line, code, length) == 0 &&
           strspn(line + length, " \t\r") >= strcspn(line + length, "\n");
}

/* An edited script may get the graph that was cached before, so the code may have moved. Returns 0
 * unless it is in one place. A notebook's cell has no file. */
static int current_line(const struct compiled_line *origin, const char *code)
{
    char *const source = read_whole_file(origin->file).text;
    if (!source)
        return origin->line;
    int found = 0;
    int count = 0;
    int number = 1;
    code += strspn(code, " ");
    for (const char *line = source; line && found != origin->line;
         line = find_line(line, 2), number++) {
        if (has_code(line, code)) {
            found = number;
            count++;
        }
    }
    free(source);
    return found == origin->line || count == 1 ? found : 0;
}

static bool is_indexing(const char *target)
{
    static const char *const names[] = {"embedding.",           "index",   "_unsafe_index",
                                        "_unsafe_masked_index", "gather.", "scatter"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (starts_with(target, names[i]))
            return true;
    return false;
}

/* False if the graph is of an older script. */
static bool add_operation(struct whole_file graph, const char *line, struct compiled_lines *lines)
{
    static const char call[] = "call_function[target=";
    static const char aten[] = "torch.ops.aten.";
    char operation[256];
    struct compiled_line origin = {0};
    const char *const target = memmem(line, strcspn(line, "\n"), call, strlen(call));
    const char *const code = target && sscanf(line, "# %%%255s", operation) == 1
                                 ? find_origin(graph, operation, &origin)
                                 : NULL;
    if (!code)
        return true;
    origin.line = current_line(&origin, code);
    if (!origin.line)
        return false;
    struct compiled_line *known = lines->each;
    while (known < lines->each + lines->count &&
           (known->line != origin.line || strcmp(known->file, origin.file) != 0))
        known++;
    if (known == lines->each + MAX_COMPILED_LINES) {
        lines->is_cut = true;
        return true;
    }
    if (known == lines->each + lines->count)
        lines->each[lines->count++] = origin;
    known->is_indexing |= starts_with(target + strlen(call), aten) &&
                          is_indexing(target + strlen(call) + strlen(aten));
    return true;
}

static void read_graph(struct whole_file graph, struct comment operations,
                       struct compiled_lines *lines)
{
    for (const char *line = operations.start; line < operations.end;
         line += strcspn(line, "\n") + 1) {
        if (!add_operation(graph, line, lines)) {
            *lines = (struct compiled_lines){0};
            return;
        }
    }
}

/* An entry is a pickle that holds the script's name and the graph's text. The program is waiting.
 */
static void search_cache(const char *script, struct comment operations,
                         struct compiled_lines *lines)
{
    const double deadline_ms = monotonic_ms() + 500;
    const char *const name = file_name_of(script);
    char pattern[PATH_MAX];
    glob_t entries;
    if (glob(FORMAT(pattern, "%.*s../fxgraph/*/*/*", (int)(name - script), script), GLOB_NOSORT,
             NULL, &entries) != 0)
        return;
    for (size_t i = 0; i < entries.gl_pathc && !lines->count && monotonic_ms() < deadline_ms; i++) {
        const struct whole_file graph = read_whole_file(entries.gl_pathv[i]);
        if (graph.text && memmem(graph.text, graph.size, name, strcspn(name, ".")))
            read_graph(graph, operations, lines);
        free(graph.text);
    }
    globfree(&entries);
}

void find_compiled_lines(const char *script, int line, struct compiled_lines *lines)
{
    char *const text = read_whole_file(script).text;
    const struct comment operations = find_operations(text, line);
    *lines = (struct compiled_lines){0};
    if (operations.start)
        search_cache(script, operations, lines);
    free(text);
}

void name_compiled_kernel(const char *file, char *name, size_t size)
{
    char *const text = read_whole_file(file).text;
    const char *const definition = text ? strstr(text, "\ndef triton_") : NULL;
    const char *const start = definition ? definition + strlen("\ndef ") : NULL;
    if (start)
        format_into(name, size, "%.*s", (int)strcspn(start, "("), start);
    free(text);
}
