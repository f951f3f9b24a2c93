#include "agent/host_watch/machine.h"

#include "intercept/event.h"

#include <string.h>

/* The kernel's frame has only this much of a sigset_t. */
uint64_t interrupted_mask(const ucontext_t *context)
{
    uint64_t mask = 0;
    memcpy(&mask, &context->uc_sigmask, sizeof mask);
    return mask;
}

void set_interrupted_mask(ucontext_t *context, uint64_t mask)
{
    memcpy(&context->uc_sigmask, &mask, sizeof mask);
}

#ifdef __x86_64__

enum { TRAP_FLAG = 0x100 };

enum access_kind faulting_access(const ucontext_t *context)
{
    enum { PAGE_FAULT = 14, BY_WRITE = 2, BY_FETCH = 16 };
    const greg_t error = context->uc_mcontext.gregs[REG_ERR];
    if (context->uc_mcontext.gregs[REG_TRAPNO] != PAGE_FAULT)
        return ACCESS_UNKNOWN;
    if (error & BY_FETCH)
        return ACCESS_FETCH;
    return error & BY_WRITE ? ACCESS_WRITE : ACCESS_READ;
}

uintptr_t interrupted_instruction(const ucontext_t *context)
{
    return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
}

bool is_atomic_instruction(const ucontext_t *context)
{
    enum { LOCK = 0xf0, REX = 0x40, EXCHANGE = 0x87 };
    const uint8_t *const code = as_pointer(interrupted_instruction(context));
    return code[0] == LOCK || code[(code[0] & 0xf0U) == REX] == EXCHANGE;
}

bool is_move_of_string(uintptr_t instruction)
{
    enum { REPEAT = 0xf3, REX = 0x40, MOVE_BYTES = 0xa4 };
    const uint8_t *const code = as_pointer(instruction);
    return code[0] == REPEAT && (code[1 + ((code[1] & 0xf0U) == REX)] & 0xfeU) == MOVE_BYTES;
}

bool has_trap_flag(const ucontext_t *context)
{
    return context->uc_mcontext.gregs[REG_EFL] & TRAP_FLAG;
}

void set_trap_flag(ucontext_t *context, bool is_set)
{
    greg_t *const flags = &context->uc_mcontext.gregs[REG_EFL];
    *flags = is_set ? *flags | TRAP_FLAG : *flags & ~TRAP_FLAG;
}

void try_trap_flag(void)
{
    /* The compiler may keep data in the 128 bytes below the stack pointer. */
    __asm__ volatile("sub $128, %%rsp\n pushfq\n orq %0, (%%rsp)\n popfq\n nop\n add $128, %%rsp"
                     :
                     : "i"(TRAP_FLAG)
                     : "cc", "memory");
}

#else

/* The fault's syndrome is one of the records that follow the registers; 0 if it is missing. */
static uint64_t find_syndrome(const ucontext_t *context)
{
    enum { SYNDROME_MAGIC = 0x45535201 };
    const unsigned char *const records = context->uc_mcontext.__reserved;
    struct {
        uint32_t magic;
        uint32_t size;
        uint64_t value;
    } record;
    for (size_t at = 0; at + sizeof record <= sizeof context->uc_mcontext.__reserved;
         at += record.size) {
        memcpy(&record, records + at, sizeof record);
        if (record.magic == SYNDROME_MAGIC)
            return record.value;
        if (record.size == 0)
            break;
    }
    return 0;
}

enum access_kind faulting_access(const ucontext_t *context)
{
    enum { INSTRUCTION_ABORT = 0x20, DATA_ABORT = 0x24, BY_WRITE = 0x40, BY_CACHE_CARE = 0x100 };
    const uint64_t syndrome = find_syndrome(context);
    const uint64_t kind = syndrome >> 26U & 0x3fU;
    if (kind != DATA_ABORT)
        return kind == INSTRUCTION_ABORT ? ACCESS_FETCH : ACCESS_UNKNOWN;
    return (syndrome & (BY_WRITE | BY_CACHE_CARE)) == BY_WRITE ? ACCESS_WRITE : ACCESS_READ;
}

uintptr_t interrupted_instruction(const ucontext_t *context)
{
    return context->uc_mcontext.pc;
}

bool is_atomic_instruction(const ucontext_t *context)
{
    (void)context;
    return false;
}

bool is_move_of_string(uintptr_t instruction)
{
    (void)instruction;
    return false;
}

bool has_trap_flag(const ucontext_t *context)
{
    (void)context;
    return false;
}

void set_trap_flag(ucontext_t *context, bool is_set)
{
    (void)context;
    (void)is_set;
}

void try_trap_flag(void) {}

#endif
