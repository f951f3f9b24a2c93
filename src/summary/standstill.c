/* A job in which nothing failed may be stuck outside NCCL, as in MPI, gloo or a data loader. */
#include "summary/analysis.h"

const struct thread_set *main_thread_of(const struct member *member)
{
    const struct threads *const threads = member->main->threads;
    for (size_t i = 0; threads && i < threads->set_count; i++)
        if (threads->sets[i].is_main)
            return &threads->sets[i];
    return NULL;
}

bool is_in_communication(const struct member *member)
{
    static const char *const words[] = {"MPI_", "libmpi", "gloo", "c10d", "nccl", "libucp"};
    const struct thread_set *const thread = main_thread_of(member);
    const char *const where = member->main->threads ? member->main->threads->where : NULL;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if ((thread && stack_mentions(thread->stack, words[i])) ||
            (where && strstr(where, words[i])))
            return true;
    return where && strstr(where, "distributed");
}

static uint64_t place_of(const void *item)
{
    return (uintptr_t)((const struct member *)item)->main->threads->where;
}

static bool seems_to_wait(const struct member *member)
{
    return member->is_waiting || is_in_communication(member);
}

static int by_size(const void *one, const void *other)
{
    const struct list *const a = *(struct list *const *)one;
    const struct list *const b = *(struct list *const *)other;
    if (a->count != b->count)
        return ORDER_OF(a->count, b->count);
    const int by_waiting = seems_to_wait(member_at(a, 0)) - seems_to_wait(member_at(b, 0));
    return by_waiting ? by_waiting : members_by_rank(a->items, b->items);
}

struct list sort_by_place(struct arena *arena, const struct list *members)
{
    struct list placed = {0};
    for (size_t i = 0; i < members->count; i++) {
        struct member *const member = member_at(members, i);
        if (member->main->threads && member->main->threads->where && member->ending != EXITED_WELL)
            list_add(arena, &placed, member);
    }
    struct list places = list_partition(arena, &placed, place_of);
    list_sort(&places, by_size);
    return places;
}

/* MPI and CUDA spin while they wait, so a running thread need not be at work. */
static bool is_computing(const struct member *member)
{
    const struct thread_set *const thread = main_thread_of(member);
    return thread && thread->is_running && !member->main->state.waiting_in &&
           !is_in_communication(member);
}

static bool is_all_still(const struct list *members)
{
    size_t stuck = 0;
    for (size_t i = 0; i < members->count; i++) {
        const struct member *const member = member_at(members, i);
        if (member->ending == EXITED_WELL ||
            (member->ending == VANISHED && member->role == BYSTANDER))
            continue;
        if (!member->is_still)
            return false;
        stuck += !is_computing(member) && (member->rank != UNKNOWN || member->main->uses_cuda);
    }
    return stuck > 0;
}

/* The one that left early, or else the one in the rarest place. */
static const struct member *find_odd_one(struct analysis *analysis)
{
    const struct list *const members = &analysis->members;
    const struct member *finished = NULL;
    const struct member *still = NULL;
    size_t finished_count = 0;
    for (size_t i = members->count; i-- > 0;) {
        const struct member *const member = member_at(members, i);
        finished = member->is_still ? finished : member;
        still = member->is_still ? member : still;
        finished_count += !member->is_still;
    }
    if (finished && 2 * finished_count <= members->count && is_in_communication(still))
        return finished;
    const struct list places = sort_by_place(&analysis->arena, members);
    return places.count ? member_at(places.items[0], 0) : still;
}

void judge_quiet_job(struct analysis *analysis)
{
    const struct list *const members = &analysis->members;
    if (is_all_still(members)) {
        analysis->verdict = ALL_STILL;
        analysis->subject = find_odd_one(analysis);
        return;
    }
    for (size_t i = 0; i < members->count; i++) {
        const struct member *const member = member_at(members, i);
        if (member->role == STOPPED &&
            (!analysis->subject || member->time < analysis->subject->time))
            analysis->subject = member;
    }
    analysis->verdict = analysis->subject ? CANCELLED : analysis->unended.count ? RUNNING : HEALTHY;
}
