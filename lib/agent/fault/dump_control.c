#include "agent/fault/dump_control.h"

#include "os/clock.h"
#include "os/lock.h"
#include "protocol/record.h"

#include <string.h>

struct memory_read {
    uint32_t memory, length;
    uint64_t offset;
    void *buffer;
};

static atomic_bool is_dumping, is_hurrying, has_given_zeros;
static _Atomic double active_ms;

DEFINE_LOCK(resumptions)
static struct resumption {
    int descriptor;
    struct control control;
} resumptions[MAX_RECORDED_CONTEXTS];
static atomic_size_t resumption_count;

static bool put_off_resumption(int descriptor, const struct control *control)
{
    lock_resumptions();
    const bool is_kept = is_dumping && resumption_count < MAX_RECORDED_CONTEXTS;
    if (is_kept)
        resumptions[resumption_count++] = (struct resumption){descriptor, *control};
    unlock_resumptions();
    return is_kept;
}

bool answer_during_dump(int descriptor, const struct control *control)
{
    const struct memory_read *const read = control->parameters;
    if (!is_dumping)
        return false;
    if (control->command >> 16U == CONTROL_READ_MEMORY >> 16U)
        active_ms = monotonic_ms();
    if (control->command == CONTROL_RESUME_CONTEXT && control->size == 0)
        return put_off_resumption(descriptor, control);
    if (control->command != CONTROL_READ_MEMORY || control->size != sizeof *read || !is_hurrying)
        return false;
    has_given_zeros = true;
    memset(read->buffer, 0, read->length);
    return true;
}

void begin_dump_control(void)
{
    has_given_zeros = false;
    is_dumping = true;
}

void hurry_dump(void)
{
    is_hurrying = true;
}

double dump_active_at_ms(void)
{
    return active_ms;
}

bool was_dump_hurried(void)
{
    return has_given_zeros;
}

bool has_put_off_resumption(void)
{
    return resumption_count > 0;
}

void end_dump_control(void)
{
    lock_resumptions();
    const size_t count = resumption_count;
    resumption_count = 0;
    is_dumping = is_hurrying = false;
    unlock_resumptions();
    for (size_t i = 0; i < count; i++)
        ioctl(resumptions[i].descriptor, CONTROL_REQUEST, &resumptions[i].control);
}
