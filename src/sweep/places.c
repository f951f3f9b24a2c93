#include "sweep/places.h"

#include "summary/fields.h"
#include "util/hash.h"

#include <stdlib.h>

static bool has_line(const json_t *frame)
{
    return *text_field(frame, "file") && int_field(frame, "line") > 0;
}

struct position_text position_of(const json_t *frame, bool as_address)
{
    struct position_text position = {""};
    const char *const module = file_name_of(text_field(frame, "module"));
    const int64_t offset = count_field(frame, "offset");
    if (has_line(frame) && (!as_address || !*module))
        FORMAT(position.text, "%s:%d", file_name_of(text_field(frame, "file")),
               int_field(frame, "line"));
    else if (*module)
        FORMAT(position.text, "%s+0x%llx", module, (unsigned long long)offset);
    return position;
}

const json_t *leading_frame(const struct place *place)
{
    for (size_t i = 0; i < json_array_size(place->frames); i++)
        if (has_line(json_array_get(place->frames, i)))
            return json_array_get(place->frames, i);
    return json_array_get(place->frames, 0);
}

static uint64_t fingerprint(const json_t *frames, bool as_addresses)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < json_array_size(frames); i++)
        hash = hash_string(hash, position_of(json_array_get(frames, i), as_addresses).text);
    return hash;
}

void add_place(struct places *places, json_t *event, const char *counted)
{
    const json_t *const frames = json_object_get(event, "frames");
    const struct place place = {.fields = event,
                                .function = text_field(event, "function"),
                                .library = text_field(event, "library"),
                                .frames = frames,
                                .kind = int_field(event, "kind"),
                                .count = count_field(event, counted),
                                .has_run = flag_field(event, "has_run"),
                                .by_addresses = fingerprint(frames, true),
                                .by_lines = fingerprint(frames, false)};
    for (struct place *each = places->each; each < places->each + places->count; each++) {
        if (each->by_addresses == place.by_addresses && each->by_lines == place.by_lines &&
            each->kind == place.kind && strcmp(each->function, place.function) == 0) {
            each->count += place.count;
            each->has_run |= place.has_run;
            return;
        }
    }
    struct place *const larger = reallocarray(places->each, places->count + 1, sizeof place);
    if (!larger)
        return;
    json_incref(event);
    places->each = larger;
    places->each[places->count++] = place;
}

void free_places(struct places *places)
{
    while (places->count)
        json_decref(places->each[--places->count].fields);
    free(places->each);
    places->each = NULL;
}

long long count_at(const struct places *places, const struct place *like)
{
    long long count = 0;
    for (size_t i = 0; i < places->count; i++)
        if (places->each[i].by_lines == like->by_lines && places->each[i].kind == like->kind)
            count += places->each[i].count;
    return count;
}
