#include "agent/accesses/timeline.h"

#include "agent/accesses/lock.h"
#include "agent/record/recorder.h"
#include "agent/registry/contexts.h"
#include "agent/registry/shared_record.h"
#include "agent/registry/streams.h"
#include "cuda/context.h"

enum { MOST_THREAD_STREAMS = 1024 };

struct event_state {
    struct table_key key;
    uint64_t records;
    struct clock clock;
};

/* They also hold the work of streams that have been destroyed. */
static struct context_clocks {
    struct clock all;
    struct clock blocking;
    struct clock legacy;
} contexts[MAX_RECORDED_CONTEXTS];

static struct table streams, events;
static struct stream_state shared_stream; /* stands for any that found no memory */
static bool has_lost_event;

/* One whose making was not seen counts as blocking, which orders more. */
static struct stream_name name_stream(CUstream stream, uint64_t key)
{
    if (is_default_stream(stream))
        return (struct stream_name){key, stream == CU_STREAM_PER_THREAD ? STREAM_PER_THREAD
                                                                        : STREAM_LEGACY};
    const struct object made = stream_as_made(record_in_use(), stream);
    return (struct stream_name){key, made.is_non_blocking ? STREAM_NON_BLOCKING : STREAM_BLOCKING};
}

/* No call ends a thread's default stream, so only the latest are kept. The host is taken to have
 * waited for the others, which can only hide a race. */
static void make_room_for_thread(uint64_t key)
{
    static uint64_t keys[MOST_THREAD_STREAMS];
    static size_t count;
    uint64_t *const place = &keys[count++ % MOST_THREAD_STREAMS];
    const struct stream_state *const oldest = *place ? find_in_table(&streams, *place, 1) : NULL;
    if (oldest) {
        join_clock(&host_clock, &oldest->clock);
        free_entry(&streams, *place);
    }
    *place = key;
}

static struct stream_state *lock_and_add_stream(CUstream stream, uint64_t key)
{
    const struct stream_name name = name_stream(stream, key);
    const uint8_t context = find_context_of_stream(stream);
    lock_accesses();
    if (name.kind == STREAM_PER_THREAD)
        make_room_for_thread(key);
    struct stream_state *const state = find_or_add_entry(&streams, key, sizeof *state);
    if (!state) {
        join_clock(&host_clock, clock_of_all_work());
        return &shared_stream;
    }
    state->name = name;
    state->context = context;
    return state;
}

struct stream_state *lock_stream(CUstream stream)
{
    const uint64_t key = key_of_stream(stream);
    lock_accesses();
    struct stream_state *state = find_in_table(&streams, key, 1);
    if (!state) {
        unlock_accesses();
        state = lock_and_add_stream(stream, key);
    }
    follow_marks();
    join_clock(&state->clock, &host_clock);
    if (state->name.kind == STREAM_LEGACY)
        join_clock(&state->clock, &contexts[state->context].blocking);
    else if (state->name.kind != STREAM_NON_BLOCKING)
        join_clock(&state->clock, &contexts[state->context].legacy);
    settle_gates(&state->clock);
    return state;
}

static void add_to_context(struct clock *clock, const struct stream_state *stream)
{
    join_clock(clock, &stream->clock);
    settle_gates(clock);
}

void unlock_stream(struct stream_state *stream)
{
    struct context_clocks *const context = &contexts[stream->context];
    add_to_context(&context->all, stream);
    if (stream->name.kind == STREAM_LEGACY)
        add_to_context(&context->legacy, stream);
    else if (stream->name.kind != STREAM_NON_BLOCKING)
        add_to_context(&context->blocking, stream);
    if (stream == &shared_stream)
        join_clock(&host_clock, &stream->clock);
    unlock_accesses();
}

struct stamp stamp_work(struct stream_state *stream)
{
    stream->ends_with_kernel = false;
    stream->last = advance_clock(&stream->clock, stream->last.lane);
    return stream->last;
}

void record_clock(CUevent event, const struct clock *clock)
{
    struct event_state *const state = find_or_add_entry(&events, (uintptr_t)event, sizeof *state);
    has_lost_event |= !state;
    if (!state)
        return;
    state->records++;
    state->clock = *clock;
}

void join_event(struct clock *clock, CUevent event)
{
    struct event_state *const state = find_in_table(&events, (uintptr_t)event, 1);
    if (state) {
        settle_gates(&state->clock);
        join_clock(clock, &state->clock);
    } else if (has_lost_event) {
        join_clock(clock, clock_of_all_work());
    }
}

void note_signal(CUstream stream)
{
    struct stream_state *const state = lock_stream(stream);
    const struct mark mark = add_signal(&state->clock, state->context);
    unlock_stream(state);
    if (!queue_mark(stream, mark))
        note_stream_wait(stream);
}

/* With no mark, it counts as closed until the host has waited for it. */
void note_gate(CUstream stream, enum gate_kind kind)
{
    struct stream_state *const state = lock_stream(stream);
    const struct mark mark = add_gate(&state->clock, stamp_work(state), kind, state->context);
    unlock_stream(state);
    queue_mark(stream, mark);
}

bool is_behind_gate(CUstream stream)
{
    struct stream_state *const state = lock_stream(stream);
    const bool is_behind = state->clock.open_gate != 0;
    unlock_stream(state);
    return is_behind;
}

bool is_any_gate_closed(void)
{
    lock_accesses();
    follow_marks();
    const bool is_closed = has_closed_gate(0, UINT64_MAX);
    unlock_accesses();
    return is_closed;
}

void note_stream_wait(CUstream stream)
{
    struct stream_state *const state = lock_stream(stream);
    join_clock(&host_clock, &state->clock);
    unlock_stream(state);
}

/* A green context's work may count as its parent's, so every context of the GPU is taken. */
void note_device_wait(uint8_t context)
{
    const struct recorded_context *const known = record_in_use()->contexts;
    const int device = context ? known[context].device : -1;
    lock_accesses();
    for (uint8_t i = 0; i < context_limit(); i++)
        if (!i || device < 0 || known[i].device < 0 || known[i].device == device)
            join_clock(&host_clock, &contexts[i].all);
    unlock_accesses();
}

void note_wait_for_everything(void)
{
    lock_accesses();
    join_clock(&host_clock, clock_of_all_work());
    unlock_accesses();
}

uint64_t count_records(CUevent event)
{
    lock_accesses();
    const struct event_state *const state = find_in_table(&events, (uintptr_t)event, 1);
    const uint64_t records = state ? state->records : 0;
    unlock_accesses();
    return records;
}

/* If another thread has recorded it meanwhile, the clock that was waited for is gone. */
void note_event_wait(CUevent event, uint64_t records)
{
    lock_accesses();
    const struct event_state *const state = find_in_table(&events, (uintptr_t)event, 1);
    if ((state ? state->records : 0) == records)
        join_event(&host_clock, event);
    else
        join_clock(&host_clock, clock_of_all_work());
    unlock_accesses();
}

void forget_stream(CUstream stream)
{
    lock_accesses();
    free_entry(&streams, (uintptr_t)stream);
    unlock_accesses();
}

void forget_event(CUevent event)
{
    lock_accesses();
    free_entry(&events, (uintptr_t)event);
    unlock_accesses();
}
