/* The function's first call is sent through two instructions that count it. Only that call's
 * distance changes, so other threads may be anywhere in the function. */
#include "agent/calls/call_counter.h"

#include "agent/calls/host_instruction.h"
#include "intercept/event.h"
#include "os/lock.h"
#include "os/modules.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_FUNCTIONS = 64, LONGEST_PROLOGUE = 32, CACHE_LINE = 64 };

DEFINE_LOCK(counters)
static struct counted_function {
    const void *function;
    const call_counter *counter;
} counted[MOST_FUNCTIONS];
static size_t counted_count;

/* The end of a call that every run of the function makes; or NULL. */
static uint8_t *find_first_call(uint8_t *code, const uint8_t **target)
{
    struct host_instruction instruction;
    for (int i = 0; i < LONGEST_PROLOGUE && decode_host_instruction(code, &instruction); i++) {
        code += instruction.length;
        *target = instruction.target;
        if (instruction.flow != FLOW_NEXT)
            return instruction.flow == FLOW_CALL ? code : NULL;
    }
    return NULL;
}

static ptrdiff_t distance_between(const void *from, const void *to)
{
    return (ptrdiff_t)((uintptr_t)to - (uintptr_t)from);
}

static bool is_near(const void *one, const void *other)
{
    const ptrdiff_t distance = distance_between(one, other);
    return distance > INT32_MIN / 2 && distance < INT32_MAX / 2;
}

static uint8_t *map_near(const uint8_t *code, size_t size)
{
    const uintptr_t step = 1 << 24;
    const uintptr_t middle = (uintptr_t)code & ~(step - 1);
    for (uintptr_t i = 2; i < 120; i++) {
        const uintptr_t hint = i % 2 ? middle + i / 2 * step : middle - i / 2 * step;
        uint8_t *const pages = mmap(as_pointer(hint), size, PROT_READ | PROT_WRITE,
                                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (pages == MAP_FAILED)
            return NULL;
        if (is_near(code, pages))
            return pages;
        munmap(pages, size);
    }
    return NULL;
}

/* `end` is that of an instruction whose last four bytes are a distance. */
static void aim(uint8_t *end, const void *target)
{
    const int32_t distance = (int32_t)distance_between(end, target);
    memcpy(end - sizeof distance, &distance, sizeof distance);
}

/* A store is atomic only within a cache line. So where the distance lies in two, the call is a jump
 * to itself until the part in the second has been written. */
static void redirect_call(uint8_t *end, const void *target)
{
    static const uint8_t spin[] = {0xeb, 0xfe};
    const int32_t distance = (int32_t)distance_between(end, target);
    uint8_t call[1 + sizeof distance] = {0xe8};
    uint8_t *const start = end - sizeof call;
    if (((uintptr_t)start + 1) / CACHE_LINE == ((uintptr_t)end - 1) / CACHE_LINE) {
        aim(end, target);
        return;
    }
    memcpy(call + 1, &distance, sizeof distance);
    memcpy(start, spin, sizeof spin);
    atomic_signal_fence(memory_order_seq_cst);
    memcpy(start + sizeof spin, call + sizeof spin, sizeof call - sizeof spin);
    atomic_signal_fence(memory_order_seq_cst);
    memcpy(start, call, sizeof spin);
}

static void write_detour(uint8_t *code, const call_counter *counter, const uint8_t *target)
{
    static const uint8_t increment[] = {0xf0, 0x48, 0xff, 0x05, 0, 0, 0, 0};
    static const uint8_t jump[] = {0xe9, 0, 0, 0, 0};
    uint8_t *const second = mempcpy(code, increment, sizeof increment);
    aim(second, (const void *)counter);
    aim(mempcpy(second, jump, sizeof jump), target);
}

static const call_counter *add_counter(uint8_t *function)
{
    const size_t page_size = (size_t)getpagesize();
    const uint8_t *target = NULL;
    uint8_t *const end = find_first_call(function, &target);
    if (!end || !is_near(end, target))
        return NULL;
    uint8_t *const detour = map_near(end, 2 * page_size);
    if (!detour)
        return NULL;
    const call_counter *const counter = (void *)(detour + page_size);
    uint8_t *const page = function - (uintptr_t)function % page_size;
    const size_t length = (size_t)(end - page);
    write_detour(detour, counter, target);
    if (mprotect(detour, page_size, PROT_READ | PROT_EXEC) != 0 ||
        mprotect(page, length, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) {
        munmap(detour, 2 * page_size);
        return NULL;
    }
    redirect_call(end, detour);
    mprotect(page, length, PROT_READ | PROT_EXEC);
    return counter;
}

const call_counter *count_calls_of(void *function)
{
    if (!function)
        return NULL;
    pin_module(function);
    lock_counters();
    size_t i = 0;
    while (i < counted_count && counted[i].function != function)
        i++;
    if (i == counted_count && i < MOST_FUNCTIONS)
        counted[counted_count++] = (struct counted_function){function, add_counter(function)};
    const call_counter *const counter = i < MOST_FUNCTIONS ? counted[i].counter : NULL;
    unlock_counters();
    return counter;
}
