#include "diagnose/match/allocation_site.h"

#include "frameworks/pytorch.h"
#include "util/hash.h"
#include "util/library_files.h"
#include "util/text.h"

/* A loop in one of these goes over a model's layers, which are meant to keep their arrays. */
static bool is_part_of_model(const char *function)
{
    static const char *const names[] = {"forward", "backward", "_engine_run_backward", "__init__"};
    const char *const dot = strrchr(function, '.');
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(dot ? dot + 1 : function, names[i]) == 0)
            return true;
    return false;
}

struct allocation_site read_allocation_site(const struct record *record, uint32_t site)
{
    const struct saved_stack stack = site_in(record, site);
    const struct saved_frames *const frames = frames_of(&stack);
    struct allocation_site place = {.path = frames->has_script ? 0 : site};
    bool is_in_model = false;
    for (size_t i = frames->count; i-- > 0;) {
        const struct saved_frame *const frame = &frames->each[i];
        if (!frame->function)
            continue;
        const char *const file = in_store(stack.store, frame->file);
        const char *const function = in_store(stack.store, frame->function);
        const bool is_users = !is_library_script(file, function);
        is_in_model |= is_part_of_model(function);
        place.is_for_graphs |= is_pytorch_graph_manager(file);
        place.is_direct = is_users && !is_in_model;
        place.path = hash_string(hash_number(place.path, frame->place), file);
        if (is_users)
            place.line = hash_string(frame->place, file);
        if (place.is_direct)
            place.outer_path = hash_number(place.outer_path, place.line);
    }
    place.line = place.line ? place.line : place.path;
    return place;
}
