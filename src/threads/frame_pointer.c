#include "threads/frame_pointer.h"

#include <string.h>

enum { LONGEST_PROLOGUE = 192, LONGEST_CALL = 7, PROBED_PAGE = 4096 };

static bool matches(const uint8_t *code, const char *bytes)
{
    return memcmp(code, bytes, strlen(bytes)) == 0;
}

static int32_t number_at(const uint8_t *code)
{
    int32_t number;
    memcpy(&number, code, sizeof number);
    return number;
}

/* What the prologue takes from the stack pointer. With protection against stack clashes it takes a
 * page at a time, in a loop if they are many, and then the rest. */
static uint64_t size_of_variables(const uint8_t *code, size_t length)
{
    uint64_t size = 0;
    bool is_in_loop = false;
    for (const uint8_t *at = code; at < code + length; at++) {
        if (matches(at, "\x4c\x8d\x9c\x24") && number_at(at + 4) <= -PROBED_PAGE) {
            size += (uint64_t)(-(int64_t)number_at(at + 4)); /* lea -N(%rsp), %r11 */
            is_in_loop = true;
        } else if (matches(at, "\x49\x81\xeb") && number_at(at + 3) >= PROBED_PAGE) {
            size += (uint64_t)number_at(at + 3); /* sub $N, %r11 */
            is_in_loop = true;
        } else if (matches(at, "\x48\x83\xc4\x80")) { /* add $-128, %rsp */
            return size + 128;
        } else if (matches(at, "\x48\x83\xec") && at[3] < 0x80) { /* sub $N, %rsp */
            return size + at[3];
        } else if (matches(at, "\x48\x81\xec") && number_at(at + 3) > 0) { /* the same, longer */
            size += is_in_loop ? 0 : (uint64_t)number_at(at + 3);
            is_in_loop = false;
            if (number_at(at + 3) != PROBED_PAGE)
                return size;
        }
    }
    return size;
}

uint64_t least_frame_pointer(struct target *target, uint64_t function,
                             const struct native_frame *frame)
{
    uint8_t code[LONGEST_PROLOGUE + sizeof(uint64_t)] = {0};
    const uint64_t before = frame->address - function;
    const size_t length = before < LONGEST_PROLOGUE ? before : LONGEST_PROLOGUE;
    const bool has_code = read_cached(target, function, code, length);
    return frame->stack_pointer + (has_code ? size_of_variables(code, length) : 0);
}

/* A direct call, or one through a register or memory. */
static bool follows_call(struct target *target, uint64_t address)
{
    uint8_t code[LONGEST_CALL];
    if (!is_code(target, address) || !read_cached(target, address - sizeof code, code, sizeof code))
        return false;
    for (size_t length = 2; length <= sizeof code; length++) {
        const uint8_t *const call = code + sizeof code - length;
        if (length == 5 ? call[0] == 0xe8 : call[0] == 0xff && (call[1] & 0x38U) == 0x10)
            return true;
    }
    return false;
}

uint64_t next_frame_pointer(struct target *target, const struct snapshot *snapshot, uint64_t least)
{
#ifndef __x86_64__
    least = UINT64_MAX;
#endif
    /* The ABI aligns it. */
    enum { ALIGNMENT = 16 };
    for (uint64_t place = (least + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
         place >= snapshot->start && place - snapshot->start + ALIGNMENT <= snapshot->size;
         place += ALIGNMENT) {
        uint64_t address;
        memcpy(&address, snapshot->stack + (place - snapshot->start) + sizeof address,
               sizeof address);
        if (follows_call(target, address))
            return place;
    }
    return 0;
}
