#include "agent/collectives/joining.h"

#include "agent/collectives/groups.h"
#include "agent/record/recorder.h"
#include "frameworks/nccl.h"
#include "os/process.h"
#include "util/hash.h"

/* ncclCommInitRankConfig(&communicator, size, id, rank, config), whose id is passed by value */
struct joining {
    const struct nccl_unique_id *id;
    const uintptr_t *after_id;
};

static struct joining read_joining(const struct driver_call *call)
{
#ifdef __x86_64__
    /* It takes no register, and lies above the hook's frame pointer and return address. */
    return (struct joining){(const void *)((const uintptr_t *)call->frame + 2),
                            &call->arguments[2]};
#else
    return (struct joining){as_pointer(call->arguments[2]), &call->arguments[3]};
#endif
}

CUresult call_with_unique_id(const struct driver_call *call)
{
    CUresult (*const join)(uintptr_t, uintptr_t, struct nccl_unique_id, uintptr_t, uintptr_t) =
        __extension__(__typeof__(join)) call->next;
    const struct joining joining = read_joining(call);
    return join(call->arguments[0], call->arguments[1], *joining.id, joining.after_id[0],
                joining.after_id[1]);
}

static uint64_t hash_id(const struct nccl_unique_id *id, int size)
{
    struct nccl_unique_id aligned;
    uint64_t hash = (uint64_t)size;
    memcpy(&aligned, (const void *)id, sizeof aligned);
    for (size_t i = 0; i < COUNT_OF(aligned.words); i++)
        hash = hash_number(hash, aligned.words[i]);
    return hash;
}

/* ncclCommSplit(parent, colour, key, &communicator), which all of the parent's ranks call */
static struct new_group split_off(struct group *parent, const uintptr_t *arguments)
{
    const int colour = (int)arguments[1];
    const uint64_t number = parent ? ++parent->children : 0;
    const uint64_t id =
        parent && parent->id ? hash_number(hash_number(parent->id, number), (unsigned)colour) : 0;
    return (struct new_group){
        .id = id, .rank = -1, .result = colour == NCCL_NO_COLOUR ? NULL : as_pointer(arguments[3])};
}

/* ncclCommShrink(parent, ranks left out, their count, &communicator), in any order of ranks */
static struct new_group shrink(const struct group *parent, const uintptr_t *arguments)
{
    const int *const left_out = as_pointer(arguments[1]);
    uint64_t sum = 0;
    for (int i = 0; left_out && i < (int)arguments[2]; i++)
        sum += hash_number('S', (unsigned)left_out[i]);
    return (struct new_group){.id = parent && parent->id ? hash_number(parent->id, sum) : 0,
                              .rank = -1,
                              .result = as_pointer(arguments[3])};
}

static struct new_group first_new_group(struct record *record, const struct driver_call *call)
{
    const uintptr_t *const arguments = call->arguments;
    struct new_group group = {.size = (int)arguments[1], .result = as_pointer(arguments[0])};
    switch (call->hooked->nccl->action) {
    case NCCL_JOIN:
        group.id = hash_id(read_joining(call).id, group.size);
        group.rank = (int)read_joining(call).after_id[0];
        return group;
    case NCCL_JOIN_BY_IDS: /* (&communicator, size, rank, count of ids, ids) */
        if (arguments[4] && (int)arguments[3] > 0)
            group.id = hash_id(as_pointer(arguments[4]), group.size);
        group.rank = (int)arguments[2];
        return group;
    case NCCL_MAKE_ALL: /* (communicators, size) */
        group.id = unguessable_number();
        return group;
    case NCCL_SPLIT:
        return split_off(find_group(record, arguments[0]), arguments);
    default:
        return shrink(find_group(record, arguments[0]), arguments);
    }
}

void note_joining(struct record *record, const struct driver_call *call,
                  void (*on_added)(struct record *record, struct group *group))
{
    struct new_group wanted = first_new_group(record, call);
    const int count = call->hooked->nccl->action == NCCL_MAKE_ALL ? wanted.size : 1;
    wanted.site = site_of_call(record, call);
    for (int i = 0; wanted.result && i < count; i++, wanted.result++, wanted.rank++) {
        struct group *const group = add_group(record, wanted);
        if (!group)
            return;
        on_added(record, group);
    }
}
