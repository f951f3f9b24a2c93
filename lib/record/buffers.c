/* Reading the buffers and the handles. */
#include "record/reading.h"

#include "record/counts.h"

struct object find_buffer_ending_at(const struct record_view *view, uint64_t address,
                                    uint64_t moment)
{
    const struct object *const below =
        find_buffer(view, alive_during((struct extent){address - 1, 1}, moment, moment));
    return below && below->start + below->size == address ? *below : (struct object){0};
}

struct location place_pointer(const struct record_view *view, uint64_t address, uint64_t moment)
{
    if (address < NEAR_NULL || !view->record)
        return (struct location){.is = address < NEAR_NULL ? AT_ZERO : IN_UNKNOWN,
                                 .address = address};
    const struct object *const holder =
        find_buffer(view, (struct buffer_filter){.overlaps = {address, 1}, .born_by = moment});
    if (holder && !had_ended(holder, moment))
        return (struct location){.is = IN_LIVE_BUFFER, .address = address, .buffer = *holder};

    const bool is_ended_start =
        holder && holder->start == address && holder->kind != REGISTERED_BUFFER;
    const struct host_range *const host = find_host_range(view, address);
    const struct object below = find_buffer_ending_at(view, address, moment);
    if (below.kind != NO_OBJECT && !is_ended_start)
        return (struct location){.is = AT_BUFFERS_END, .address = address, .buffer = below};
    if (holder && holder->ending != ENDED_UNSEEN && (is_ended_start || !host))
        return (struct location){.is = IN_ENDED_BUFFER, .address = address, .buffer = *holder};
    return (struct location){.is = host ? host->kind : IN_UNKNOWN, .address = address};
}

/* Buffers take turns at a place, and once the addresses have gone round, at places that overlap. */
static void search_neighbours(struct object *best, const struct object *objects, size_t count,
                              struct extent range, uint64_t moment)
{
    for (const struct object *each = objects; each < objects + count; each++)
        if (is_buffer(each->kind) && each->serial > best->serial && each->born <= moment &&
            distance_between(extent_of(each), range) < GUARD_GAP / 2)
            *best = *each;
}

static size_t count_managed_at(struct object *found, const struct object *objects, size_t count,
                               struct extent range, uint64_t moment)
{
    enum { ONE_PAGE = 4096 };
    size_t matches = 0;
    for (const struct object *each = objects; each < objects + count; each++) {
        if (each->kind != MANAGED_BUFFER || each->born > moment ||
            distance_between(extent_of(each), range) > ONE_PAGE)
            continue;
        *found = *each;
        matches++;
    }
    return matches;
}

/* The driver chooses and reuses these addresses, so a buffer counts only if it has no rival. */
static struct object find_managed_near(const struct record *record, struct extent range,
                                       uint64_t moment)
{
    const struct ended_objects *const ended = &record->ended_buffers;
    struct object found = {0};
    size_t count = count_managed_at(&found, record->live, live_count(record), range, moment);
    count += count_managed_at(&found, ended->each, ended_count(ended), range, moment);
    return count == 1 ? found : (struct object){0};
}

struct object find_guarded_near(const struct record *record, struct extent range, uint64_t moment)
{
    struct object best = {0};
    if (is_guarded(record, range.start)) {
        search_neighbours(&best, record->live, live_count(record), range, moment);
        search_neighbours(&best, record->ended_buffers.each, ended_count(&record->ended_buffers),
                          range, moment);
    } else if (record->guard.is_on && range.size) {
        best = find_managed_near(record, range, moment);
    }
    return best;
}

struct place_users find_users_of_place(const struct record *record, const struct object *latest,
                                       uint64_t since)
{
    const struct ended_objects *const ended = &record->ended_buffers;
    struct place_users users = {.count = 1, .sites = {latest->born_site}};
    for (size_t back = 1; back <= ended_count(ended); back++) {
        const struct object *const each = &ended->each[(ended->count - back) % KEPT_ENDED_OBJECTS];
        if (each->start != latest->start || each->size != latest->size || each->born < since)
            continue;
        size_t place = 0;
        while (place < users.count && users.sites[place] != each->born_site)
            place++;
        if (place == users.count && place < MOST_PLACE_USERS)
            users.sites[users.count++] = each->born_site;
    }
    return users;
}

struct object find_buffer_below(const struct record *record, uint64_t address, uint64_t moment)
{
    struct object best = {0};
    for (const struct object *each = record->live; each < record->live + live_count(record); each++)
        if (is_buffer(each->kind) && each->born <= moment && each->start <= address &&
            each->start > best.start)
            best = *each;
    return address - (best.start + best.size) < best.size ? best : (struct object){0};
}

static void search_handles(struct object *newest, const struct object *objects, size_t count,
                           uint64_t handle)
{
    for (const struct object *each = objects; each < objects + count; each++)
        if (each->start == handle && is_handle(each->kind) && each->serial > newest->serial)
            *newest = *each;
}

struct object find_handle(const struct record *record, uint64_t handle)
{
    struct object newest = {0};
    search_handles(&newest, record->live, live_count(record), handle);
    search_handles(&newest, record->ended_handles.each, ended_count(&record->ended_handles),
                   handle);
    return newest;
}

const struct object *find_refusal(const struct record *record, uint64_t moment)
{
    const uint64_t count = record->refusal_count;
    for (uint64_t back = 1; back <= count && back <= KEPT_REFUSALS; back++)
        if (record->refusals[(count - back) % KEPT_REFUSALS].born <= moment)
            return &record->refusals[(count - back) % KEPT_REFUSALS];
    return NULL;
}

bool has_forgotten_buffers(const struct record *record)
{
    return record->has_lost_objects || record->ended_buffers.count > KEPT_ENDED_OBJECTS;
}
