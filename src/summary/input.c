#include "summary/input.h"

#include "command.h"
#include "summary/fields.h"
#include "util/hash.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

enum {
    FORMAT_VERSION = 1,
    LONGEST_LINE = 8 << 20,
    MOST_WARNINGS = 5,
    MOST_TRIES = 8 /* at finding the start of an object in one line */
};

struct tally {
    size_t lines;
    size_t skipped;
    size_t first_skipped;
    size_t newer;
    int newest_version;
};

static bool is_log_line(const json_t *object)
{
    return int_field(object, "version") >= FORMAT_VERSION &&
           (json_object_get(object, "event") || *text_field(object, "origin"));
}

/* A launcher may put its own text in front, and another process's output may follow. */
static json_t *find_object(const char **at, const char *end)
{
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        const char *const start = memchr(*at, '{', (size_t)(end - *at));
        if (!start)
            break;
        json_error_t error;
        json_t *const object = json_loadb(start, (size_t)(end - start),
                                          JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, &error);
        if (is_log_line(object)) {
            *at = start + error.position;
            return object;
        }
        json_decref(object);
        static const char opening[] = "{\"version\"";
        const char *const next =
            memmem(start + 1, (size_t)(end - start - 1), opening, strlen(opening));
        *at = next ? next : start + 1;
    }
    return NULL;
}

static void read_line(struct input *input, const char *line, size_t length, struct tally *tally)
{
    bool has_object = false;
    const char *at = line;
    for (json_t *object; length <= LONGEST_LINE && (object = find_object(&at, line + length));
         has_object = true) {
        if (int_field(object, "version") > FORMAT_VERSION) {
            tally->newer++;
            tally->newest_version = int_field(object, "version");
        } else {
            account_add(input->account, object);
        }
        json_decref(object);
    }
    tally->lines++;
    if (!has_object && strspn(line, " \t\r\n\xef\xbb\xbf") < length && tally->skipped++ == 0)
        tally->first_skipped = tally->lines;
}

static bool may_warn(struct input *input)
{
    return input->warning_count++ < MOST_WARNINGS;
}

static void fail(struct input *input, const char *path, const char *problem)
{
    input->has_failed = true;
    if (may_warn(input))
        complain("cannot read %s: %s", path, problem);
}

static void read_stream(struct input *input, FILE *stream, const char *name)
{
    struct tally tally = {0};
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t length; (length = getline(&line, &capacity, stream)) >= 0;)
        read_line(input, line, (size_t)length, &tally);
    if (!feof(stream))
        fail(input, name, strerror(errno));
    free(line);
    input->file_count++;
    input->has_failed |= tally.newer > 0;
    if (tally.newer && may_warn(input))
        complain("%s has lines of format version %d, and this release reads version %d: use a "
                 "newer cucheck",
                 name, tally.newest_version, FORMAT_VERSION);
    if (tally.skipped == 1 && may_warn(input))
        complain("%s:%zu: skipped a line that is no whole report or event", name,
                 tally.first_skipped);
    else if (tally.skipped > 1 && may_warn(input))
        complain("%s:%zu: skipped this line and %zu more that are no whole reports or events", name,
                 tally.first_skipped, tally.skipped - 1);
}

static bool is_compressed(const char *path)
{
    static const char *const endings[] = {".gz", ".tgz", ".bz2", ".xz", ".zst", ".zip"};
    const char *const ending = strrchr(path, '.');
    for (size_t i = 0; ending && i < COUNT_OF(endings); i++)
        if (strcmp(ending, endings[i]) == 0)
            return true;
    return false;
}

static void read_entry(struct input *input, const char *path, bool is_named);

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static void read_folder(struct input *input, const char *path)
{
    struct dirent **entries = NULL;
    const int count = scandir(path, &entries, is_visible, versionsort);
    if (count < 0)
        fail(input, path, strerror(errno));
    for (int i = 0; i < count; i++) {
        char *inner = NULL;
        const char *const slash = path[strlen(path) - 1] == '/' ? "" : "/";
        must_have(asprintf(&inner, "%s%s%s", path, slash, entries[i]->d_name) < 0 ? NULL : inner);
        read_entry(input, inner, false);
        free(inner);
        free(entries[i]);
    }
    free(entries);
}

static bool is_new(struct input *input, const struct stat *status)
{
    const uint64_t key = hash_number(hash_number(0, status->st_dev), status->st_ino);
    if (table_get(&input->seen, key))
        return false;
    table_put(&input->arena, &input->seen, key, input);
    return true;
}

/* In a folder, a FIFO would block, and a running job may remove a file at any moment. */
static void read_entry(struct input *input, const char *path, bool is_named)
{
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    if (exists && (!is_new(input, &status) ||
                   !(is_named || S_ISREG(status.st_mode) || S_ISDIR(status.st_mode))))
        return;
    if (exists && S_ISDIR(status.st_mode)) {
        read_folder(input, path);
        return;
    }
    if (exists && is_compressed(path)) {
        fail(input, path, "it is compressed; unpack it into a pipe, as zcat does");
        return;
    }
    FILE *const stream = exists ? fopen(path, "re") : NULL;
    if (stream) {
        read_stream(input, stream, path);
        fclose(stream);
    } else if (is_named || errno != ENOENT) {
        fail(input, path, strerror(errno));
    }
}

void read_path(struct input *input, const char *path)
{
    if (strcmp(path, "-") == 0)
        read_stream(input, stdin, "stdin");
    else
        read_entry(input, path, true);
}

void finish_input(struct input *input)
{
    if (input->warning_count > MOST_WARNINGS)
        complain("and %zu more such warnings", input->warning_count - MOST_WARNINGS);
    arena_free(&input->arena);
}
