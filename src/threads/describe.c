/* A sample as JSON: equal stacks once, idle threads as a count. */
#include "threads/frames.h"
#include "threads/idle.h"
#include "threads/sample.h"
#include "threads/where.h"
#include "util/hash.h"

#include <stdlib.h>

enum { MOST_STACKS = 16, WHERE_SIZE = 320 };

enum importance { OF_A_LIBRARY, OF_THE_USER, OF_MAIN };

/* Threads whose stacks read alike. */
struct group {
    uint64_t fingerprint;
    enum importance importance;
    json_t *object;
};

struct description {
    const struct thread_sample *sample;
    struct named_stack named;
    struct store store;
    size_t idle;
    size_t group_count;
    struct group *groups;
    struct group **group_of; /* by thread; NULL for an idle one */
};

/* A saved stack is shorter than a thread's may be, so this goes a part at a time. */
static void name_frames(struct description *description, const struct sampled_thread *thread)
{
    struct store *const store = &description->store;
    struct saved_frames *const part = (struct saved_frames *)(store->bytes + MAX_SAMPLE_BYTES);
    const struct saved_frame *const frames = in_store(store, thread->frames);
    clear_named_stack(&description->named);
    for (uint32_t first = 0; first < thread->depth; first += MAX_SAVED_FRAMES) {
        const uint32_t left = thread->depth - first;
        part->count = left < MAX_SAVED_FRAMES ? left : MAX_SAVED_FRAMES;
        memcpy(part->each, frames + first, part->count * sizeof *frames);
        add_named_frames(&description->named, &(struct saved_stack){store, MAX_SAMPLE_BYTES},
                         false);
    }
}

/* Running threads are seldom at the same instruction, so for them the line is enough. */
static uint64_t fingerprint_of(const struct named_stack *named, const struct sampled_thread *thread,
                               bool is_main)
{
    const bool is_running = thread->state == 'R';
    uint64_t hash = hash_number(hash_number(is_main, is_running), thread->kernel_wait);
    for (size_t i = 0; i < named->count; i++) {
        const cucheck_frame *const at = &named->frames[i].at;
        hash = hash_string(hash_string(hash_string(hash, at->function), at->file), at->module);
        const bool goes_by_line = at->line || (is_running && i == 0);
        hash = hash_number(hash, goes_by_line ? (unsigned)at->line : at->offset);
    }
    return named->count ? hash : hash_string(hash, thread->name);
}

static json_t *describe_stack(const struct description *description,
                              const struct sampled_thread *thread, bool is_main)
{
    char where[WHERE_SIZE];
    struct text text = text_in(where, sizeof where);
    const struct named_frame *const callee = add_where(&text, &description->named);
    const char *const kernel_wait = in_store(&description->store, thread->kernel_wait);
    if (*kernel_wait)
        text_printf(&text, "the kernel's %s", kernel_wait);
    return json_pack("{s[] so sb sb so* so}", "ids", "name", json_text(thread->name), "is_main",
                     is_main, "is_running", thread->state == 'R', "where",
                     *where ? json_text(where) : NULL, "backtrace",
                     backtrace_of_named(&description->named, callee));
}

static struct group *find_group(struct description *description,
                                const struct sampled_thread *thread)
{
    const struct named_stack *const named = &description->named;
    const bool is_main = thread->id == description->sample->pid;
    name_frames(description, thread);
    /* One that waits for a disk or a driver is not waiting for work. */
    if (!is_main && thread->is_whole && thread->state != 'D' &&
        is_idle(named, thread->state == 'R'))
        return NULL;
    const uint64_t fingerprint = fingerprint_of(named, thread, is_main);
    for (size_t i = 0; i < description->group_count; i++)
        if (description->groups[i].fingerprint == fingerprint)
            return &description->groups[i];
    struct group *const group = &description->groups[description->group_count++];
    const enum importance importance = innermost(named, is_users) ? OF_THE_USER : OF_A_LIBRARY;
    *group = (struct group){fingerprint, is_main ? OF_MAIN : importance,
                            describe_stack(description, thread, is_main)};
    return group;
}

static void add_thread(struct description *description, size_t index)
{
    const struct thread_sample *const sample = description->sample;
    const struct sampled_thread *const thread = &sample->threads[index];
    if (thread->state == 'X')
        return;
    /* Naming is slow, and a pool's threads have the very same stack. */
    size_t twin = 0;
    while (twin < index && !(thread->depth && sample->threads[twin].depth == thread->depth &&
                             sample->threads[twin].frames == thread->frames &&
                             sample->threads[twin].state == thread->state &&
                             sample->threads[twin].id != sample->pid))
        twin++;
    struct group *const group =
        twin < index ? description->group_of[twin] : find_group(description, thread);
    description->group_of[index] = group;
    if (group)
        json_array_append_new(json_object_get(group->object, "ids"), json_integer(thread->id));
    else
        description->idle++;
}

/* Returns the count of threads that there was no room for. */
static size_t list_groups(const struct description *description, json_t *stacks)
{
    size_t unlisted = 0;
    for (int importance = OF_MAIN; importance >= OF_A_LIBRARY; importance--)
        for (size_t i = 0; i < description->group_count; i++) {
            const struct group *const group = &description->groups[i];
            if ((int)group->importance != importance)
                continue;
            if (json_array_size(stacks) < MOST_STACKS)
                json_array_append(stacks, group->object);
            else
                unlisted += json_array_size(json_object_get(group->object, "ids"));
            json_decref(group->object);
        }
    return unlisted;
}

static json_t *describe(struct description *description)
{
    const struct thread_sample *const sample = description->sample;
    if (sample->size)
        memcpy(description->store.bytes, sample->bytes, sample->size);
    for (size_t i = 0; i < sample->thread_count; i++)
        add_thread(description, i);
    clear_named_stack(&description->named);
    json_t *const stacks = json_array();
    const size_t unlisted = list_groups(description, stacks);
    char problem[sizeof sample->problem + 64];
    struct text text = text_in(problem, sizeof problem);
    text_add(&text, sample->problem);
    if (unlisted)
        text_printf(&text, "%sonly %d stacks are listed, which leaves out %zu of its threads",
                    *problem ? "; " : "", MOST_STACKS, unlisted);
    const json_t *const first = json_array_get(stacks, 0);
    const bool has_main = json_is_true(json_object_get(first, "is_main"));
    return json_pack("{so so* sO* sI so}", "time", json_time(sample->time_us), "problem",
                     *problem ? json_text(problem) : NULL, "where",
                     has_main ? json_object_get(first, "where") : NULL, "idle",
                     (json_int_t)description->idle, "stacks", stacks);
}

json_t *describe_threads(const struct thread_sample *sample)
{
    struct description *const description = calloc(1, sizeof *description);
    if (!description)
        return NULL;
    description->sample = sample;
    description->groups = calloc(sample->thread_count, sizeof *description->groups);
    description->group_of = calloc(sample->thread_count, sizeof(struct group *));
    json_t *const threads =
        description->groups && description->group_of ? describe(description) : NULL;
    free(description->group_of);
    free(description->groups);
    free(description);
    return threads;
}
