/* A thread's general registers, as libunwind numbers them. */
#ifndef THREADS_REGISTERS_H
#define THREADS_REGISTERS_H

#include <libunwind.h>
#include <stdint.h>

#if defined(__x86_64__)
enum {
    STACK_POINTER = UNW_X86_64_RSP,
    FRAME_POINTER = UNW_X86_64_RBP,
    INSTRUCTION = UNW_X86_64_RIP,
};
#elif defined(__aarch64__)
enum {
    STACK_POINTER = UNW_AARCH64_SP,
    FRAME_POINTER = UNW_AARCH64_X29,
    INSTRUCTION = UNW_AARCH64_PC,
};
#else
#error "Only x86-64 and 64-bit Arm are supported"
#endif

enum { REGISTER_COUNT = INSTRUCTION + 1 };

struct registers {
    uint64_t known; /* a bit for each */
    uint64_t values[REGISTER_COUNT];
};

static inline void set_register(struct registers *registers, int number, uint64_t value)
{
    registers->known |= UINT64_C(1) << number;
    registers->values[number] = value;
}

#endif
