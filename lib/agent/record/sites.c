/* Host stacks. Each is saved once; after that, its fingerprint finds it. */
#include "agent/record/writing.h"

#include "agent/record/backward.h"
#include "frameworks/autograd.h"
#include "frameworks/python.h"
#include "os/modules.h"
#include "symbols/stack_memo.h"
#include "util/hash.h"
#include "util/library_files.h"

#include <limits.h>
#include <stdlib.h>

/* Under Python, the C frames are a framework's, and the first few say enough. */
enum { NATIVE_FRAMES = MAX_STACK_DEPTH, NATIVE_FRAMES_UNDER_PYTHON = 12 };

/* The thread's Python frames; under backward, those inside the node. */
struct script {
    const struct backward_step *step;
    struct python_stack own;
    uint64_t fingerprint;
};

static bool lacks_python READ_BY_MOST_CALLS;

void recorder_prepare(void)
{
    python_find();
    lacks_python = !python_address();
}

static inline bool capture_script(struct script *script)
{
    if (lacks_python) {
        script->step = NULL;
        script->own.depth = script->fingerprint = 0;
        return false;
    }
    const struct backward_step *const step = script->step = current_backward_step();
    python_capture_since(&script->own, step ? step->python_position : NULL);
    script->fingerprint = script->own.fingerprint ^ (step ? step->fingerprint : 0);
    return step || script->own.depth;
}

static uint32_t save_module(struct record *record, const struct placement *at)
{
    const uint64_t fingerprint = hash_string(at->start, at->path);
    uint32_t offset = 0;
    if (!*at->path || cache_find(record, fingerprint, &offset))
        return offset;
    union {
        struct saved_module module;
        char bytes[sizeof(struct saved_module) + PATH_MAX];
    } room;
    struct saved_module *const module = &room.module;
    if (!realpath(at->path, module->path))
        format_into(module->path, PATH_MAX, "%s", at->path);
    module->start = at->start;
    module->end = at->end;
    module->bias = at->bias;
    module->version = file_version(module->path);
    offset = store_add(record, module, sizeof *module + strlen(module->path) + 1, true);
    cache_put(record, fingerprint, offset);
    return offset;
}

static struct saved_frame save_python_frame(struct record *record, const struct python_frame *frame)
{
    char path[1024] = "";
    char name[256] = "";
    struct text path_text = text_in(path, sizeof path);
    struct text name_text = text_in(name, sizeof name);
    const int line = python_describe(frame, &path_text, &name_text);
    return (struct saved_frame){store_text(record, path, false), store_text(record, name, false),
                                line > 0 ? (uint64_t)line : 0};
}

static void add_frame(struct saved_frames *frames, struct saved_frame frame)
{
    if (frames->count < MAX_SAVED_FRAMES)
        frames->each[frames->count++] = frame;
    else
        frames->is_cut = true;
}

/* The innermost that is the user's; or else the innermost. */
static const struct saved_frame *find_own_frame(const struct store *store,
                                                const struct saved_frames *frames)
{
    for (const struct saved_frame *each = frames->each; each < frames->each + frames->count; each++)
        if (!is_library_script(in_store(store, each->file), in_store(store, each->function)))
            return each;
    return frames->each;
}

/* The node is a frame at the line that made it, and the callers of backward follow it. */
static void add_backward_step(struct record *record, const struct backward_step *step,
                              struct saved_frames *frames)
{
    const struct store *const store = &record->store;
    const struct saved_frames *const forward =
        frames_of(&(struct saved_stack){store, step->forward_site});
    const struct saved_frames *const callers =
        frames_of(&(struct saved_stack){store, step->caller_site});
    if (!callers->count)
        return;
    struct saved_frame node = *find_own_frame(store, forward->count ? forward : callers);
    char name[384];
    struct text text = text_in(name, sizeof name);
    text_add(&text, "autograd node ");
    add_node_name(&text, step->node_type);
    text_printf(&text, ", %s %s", forward->count ? "made in" : "run from",
                (const char *)in_store(store, node.function));
    node.function = store_text(record, name, false);
    add_frame(frames, node);
    for (size_t i = 0; i < callers->count; i++)
        add_frame(frames, callers->each[i]);
    frames->is_cut |= callers->is_cut;
}

__attribute__((noinline)) static uint32_t save_site(struct record *record,
                                                    const void *const *addresses, size_t depth,
                                                    const struct script *script)
{
    union {
        struct saved_frames frames;
        char bytes[sizeof(struct saved_frames) + MAX_SAVED_FRAMES * sizeof(struct saved_frame)];
    } room = {0};
    struct saved_frames *const frames = &room.frames;
    frames->has_script = script->step || script->own.depth;
    frames->is_cut = frames->has_script ? script->own.is_cut : depth == NATIVE_FRAMES;
    const uintptr_t interpreter = frames->has_script ? place_address(python_address()).start : 0;
    for (size_t i = 0; i < depth; i++) {
        const struct placement at = place_address((const char *)addresses[i] - 1);
        if (frames->has_script && at.start == interpreter)
            break;
        add_frame(frames,
                  (struct saved_frame){save_module(record, &at), 0, (uintptr_t)addresses[i]});
    }
    for (size_t i = 0; i < script->own.depth; i++)
        add_frame(frames, save_python_frame(record, &script->own.frames[i]));
    if (script->step)
        add_backward_step(record, script->step, frames);
    return store_add(record, frames, sizeof *frames + frames->count * sizeof frames->each[0],
                     false);
}

static uint32_t find_site(struct record *record, const void *const *addresses, size_t depth,
                          const struct script *script)
{
    uint64_t fingerprint = script->fingerprint;
    for (size_t i = 0; i < depth; i++)
        fingerprint = hash_number(fingerprint, (uintptr_t)addresses[i]);
    uint32_t site = 0;
    if (!cache_find(record, fingerprint, &site)) {
        site = save_site(record, addresses, depth, script);
        cache_put(record, fingerprint, site);
    }
    return site;
}

__attribute__((hot)) uint32_t site_of_script(void)
{
    struct record *const record = record_in_use();
    struct script script;
    return record && capture_script(&script) ? find_site(record, NULL, 0, &script) : 0;
}

/* Its libraries are then loaded whole, even if another thread imports them. */
static bool is_in_pytorch(const struct record *record, uint32_t site)
{
    const struct saved_frames *const frames =
        frames_of(&(struct saved_stack){&record->store, site});
    for (size_t i = 0; frames->has_script && i < frames->count; i++) {
        const struct saved_frame *const frame = &frames->each[i];
        const struct saved_module *const module = in_store(&record->store, frame->file);
        if (is_pytorch_file(frame->function ? (const char *)module : module->path))
            return true;
    }
    return false;
}

__attribute__((noinline)) static uint32_t
site_of_walk(struct record *record, const struct walk *walk, const struct script *script)
{
    const uint32_t site = find_site(record, walk->addresses, walk->depth, script);
    if (!is_following_backward() && is_in_pytorch(record, site))
        follow_backward(site_of_script);
    return site;
}

__attribute__((hot)) uint32_t site_of_launch(struct record *record, const struct driver_call *call,
                                             uint32_t kernel)
{
    struct script script;
    struct walk walk;
    walk.base = call->frame;
    walk.most = capture_script(&script) ? NATIVE_FRAMES_UNDER_PYTHON : NATIVE_FRAMES;
    walk.hint = (uintptr_t)call->caller ^ (uint64_t)kernel << 32U;
    const bool has_key = stack_walk_above(&walk, call->caller);
    const uint64_t shortcut = has_key ? hash_number(walk.key, script.fingerprint) : 0;
    uint32_t site = 0;
    if (has_key && cache_find(record, shortcut, &site))
        return site;
    site = site_of_walk(record, &walk, &script);
    if (has_key)
        cache_put(record, shortcut, site);
    return site;
}

__attribute__((hot)) uint32_t site_of_call(struct record *record, const struct driver_call *call)
{
    return site_of_launch(record, call, 0);
}

uint32_t site_from(struct record *record, const void *caller)
{
    struct script script;
    struct stack stack;
    capture_script(&script);
    stack_capture(&stack, caller);
    return find_site(record, stack.addresses,
                     stack.depth < NATIVE_FRAMES ? stack.depth : NATIVE_FRAMES, &script);
}
