/* Tables that programs register. They are copied, so that their module may be unloaded. */
#include "status/table.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct status_table *_Atomic registered[MAX_REGISTERED_LIBRARIES];

const struct status_table *registry_table(cucheck_library library)
{
    const size_t slot = (size_t)library - FIRST_REGISTERED_LIBRARY;
    return slot < MAX_REGISTERED_LIBRARIES ? atomic_load(&registered[slot]) : NULL;
}

struct owned_table {
    struct status_table table;
    struct status_row rows[];
};

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static size_t text_size(const cucheck_status_row *row)
{
    const size_t punctuation_and_number = 24;
    return 2 * strlen(row->name) + 2 * strlen(or_empty(row->description)) +
           strlen(or_empty(row->hint)) + punctuation_and_number;
}

static const char *keep(char **space, const char *text)
{
    char *const copy = *space;
    *space = stpcpy(copy, or_empty(text)) + 1;
    return copy;
}

static int by_code(const void *left, const void *right)
{
    const struct status_row *const a = left;
    const struct status_row *const b = right;
    if (a->code != b->code)
        return a->code < b->code ? -1 : 1;
    /* Names lie in the order given, so the first row of a code stays first. */
    return (a->name > b->name) - (a->name < b->name);
}

static struct owned_table *copy_table(const char *name, const cucheck_status_row *rows,
                                      size_t count)
{
    size_t size = sizeof(struct owned_table) + count * sizeof(struct status_row) + strlen(name) + 1;
    for (size_t i = 0; i < count; i++)
        size += text_size(&rows[i]);
    struct owned_table *const copy = malloc(size);
    if (!copy)
        return NULL;

    char *space = (char *)&copy->rows[count];
    copy->table =
        (struct status_table){.name = keep(&space, name), .rows = copy->rows, .count = count};
    for (size_t i = 0; i < count; i++) {
        struct status_row *const row = &copy->rows[i];
        row->code = rows[i].code;
        row->status_class = rows[i].status_class;
        row->name = keep(&space, rows[i].name);
        row->description = keep(&space, rows[i].description);
        row->hint = keep(&space, rows[i].hint);
        row->line = space;
        space += sprintf(space, "%s (%d)%s%s", rows[i].name, row->code,
                         *row->description ? ": " : "", or_empty(rows[i].description)) +
                 1;
    }
    qsort(copy->rows, count, sizeof copy->rows[0], by_code);
    return copy;
}

static bool is_complete(const char *name, const cucheck_status_row *rows, size_t count,
                        char *problem, size_t problem_size)
{
    if (!name || !*name || !rows || count == 0) {
        snprintf(problem, problem_size, "a library needs a name and at least one row");
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        if (!rows[i].name || !*rows[i].name) {
            snprintf(problem, problem_size, "row %zu of \"%s\" has no name", i, name);
            return false;
        }
    }
    return true;
}

cucheck_library registry_add(const char *name, const cucheck_status_row *rows, size_t count,
                             char *problem, size_t problem_size)
{
    if (!is_complete(name, rows, count, problem, problem_size))
        return CUCHECK_LIB_INVALID;
    struct owned_table *const copy = copy_table(name, rows, count);
    if (!copy) {
        snprintf(problem, problem_size, "there is no memory to copy the table of \"%s\"", name);
        return CUCHECK_LIB_INVALID;
    }
    for (int slot = 0; slot < MAX_REGISTERED_LIBRARIES; slot++) {
        const struct status_table *empty = NULL;
        if (atomic_compare_exchange_strong(&registered[slot], &empty, &copy->table))
            return (cucheck_library)(FIRST_REGISTERED_LIBRARY + slot);
    }
    free(copy);
    snprintf(problem, problem_size, "%d libraries are registered already, which is the limit",
             MAX_REGISTERED_LIBRARIES);
    return CUCHECK_LIB_INVALID;
}
