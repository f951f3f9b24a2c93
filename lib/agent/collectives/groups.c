#include "agent/collectives/groups.h"

#include "intercept/exports.h"
#include "os/lock.h"
#include "os/modules.h"
#include "util/hash.h"
#include "util/text.h"

#include <sys/uio.h>
#include <unistd.h>

DEFINE_LOCK(groups)

/* For each group whose handle is yet to be read, where it will be. */
static const uintptr_t *_Atomic results[MAX_GROUPS];

static size_t place_of(const struct record *record, const struct group *group)
{
    return (size_t)(group - record->groups.each);
}

/* Those that have ended give way in turn. */
static struct group *find_room(struct groups *groups)
{
    static size_t last_taken = MAX_GROUPS - 1;
    if (groups->count < MAX_GROUPS)
        return &groups->each[groups->count++];
    for (size_t tries = 0; tries < MAX_GROUPS; tries++) {
        last_taken = (last_taken + 1) % MAX_GROUPS;
        const enum group_phase phase = groups->each[last_taken].phase;
        if (phase != GROUP_JOINING && phase != GROUP_OPEN)
            return &groups->each[last_taken];
    }
    return NULL;
}

/* With NCCL_COMM_ID, all communicators have the same unique id. */
static uint64_t unused_id(const struct groups *groups, uint64_t id, int rank)
{
    for (size_t i = 0; id && i < count_groups(groups); i++)
        if (groups->each[i].id == id && groups->each[i].rank == rank)
            id = hash_number(id, 0);
    return id;
}

struct group *add_group(struct record *record, struct new_group wanted)
{
    lock_groups();
    const uint64_t id = unused_id(&record->groups, wanted.id, wanted.rank);
    struct group *const group = find_room(&record->groups);
    if (group) {
        memset(group, 0, offsetof(struct group, ring));
        group->id = id;
        group->size = wanted.size;
        group->rank = wanted.rank;
        group->site = wanted.site;
        results[place_of(record, group)] = wanted.result;
        group->phase = GROUP_JOINING;
    }
    unlock_groups();
    return group;
}

/* The program may have let go of that memory, if it gave up on the communicator. */
static uintptr_t read_result(const uintptr_t *result)
{
    uintptr_t handle = 0;
    process_vm_readv(getpid(), &(struct iovec){&handle, sizeof handle}, 1,
                     &(struct iovec){(void *)result, sizeof handle}, 1, 0);
    return handle;
}

static void set_handle(struct record *record, size_t place, uintptr_t handle)
{
    for (size_t i = 0; i < count_groups(&record->groups); i++)
        if (record->groups.handles[i] == handle)
            record->groups.handles[i] = 0; /* that one ended unseen */
    record->groups.handles[place] = handle;
    results[place] = NULL;
}

void learn_handle(struct record *record, const struct group *group)
{
    const uintptr_t *const result = results[place_of(record, group)];
    if (result && *result)
        set_handle(record, place_of(record, group), *result);
}

__attribute__((hot)) struct group *find_group(struct record *record, uintptr_t handle)
{
    const size_t count = handle ? count_groups(&record->groups) : 0;
    for (size_t i = 0; i < count; i++)
        if (atomic_load_explicit(&record->groups.handles[i], memory_order_relaxed) == handle)
            return &record->groups.each[i];
    for (size_t i = count; i-- > 0;) {
        const uintptr_t *const result = results[i];
        if (result && read_result(result) == handle) {
            set_handle(record, i, handle);
            return &record->groups.each[i];
        }
    }
    return NULL;
}

static int ask_nccl(const void *beside, const char *function, uintptr_t handle)
{
    const char *const library = file_name_of(place_address(beside).path);
    int (*const ask)(uintptr_t handle, int *answer) =
        __extension__(__typeof__(ask)) find_export(library, function).address;
    int answer = 0;
    return ask && ask(handle, &answer) == 0 ? answer : 0;
}

void open_group(struct record *record, struct group *group, const void *function)
{
    const uintptr_t handle = record->groups.handles[place_of(record, group)];
    if (!handle ||
        !atomic_compare_exchange_strong(&group->phase, &(uint8_t){GROUP_JOINING}, GROUP_OPEN) ||
        group->size)
        return;
    group->rank = ask_nccl(function, "ncclCommUserRank", handle);
    group->size = ask_nccl(function, "ncclCommCount", handle);
}

void end_group(struct record *record, struct group *group, enum group_phase phase)
{
    record->groups.handles[place_of(record, group)] = 0;
    results[place_of(record, group)] = NULL;
    group->phase = (uint8_t)phase;
}
