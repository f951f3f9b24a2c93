/* In assembly, since an unwinder stops at the first frame that makecontext made. */
#include "os/other_stack.h"

/* clang-format off */
#ifdef __x86_64__
#define BODY \
    "endbr64\n" \
    "push %rbp\n .cfi_def_cfa_offset 16\n .cfi_offset %rbp, -16\n" \
    "mov %rsp, %rbp\n .cfi_def_cfa_register %rbp\n" \
    "mov %rdx, %rsp\n" \
    "call *%rsi\n" \
    "leave\n .cfi_def_cfa %rsp, 8\n" \
    "ret\n"
#else
#define BODY \
    "hint #34\n" /* bti c */ \
    "stp x29, x30, [sp, #-16]!\n .cfi_def_cfa_offset 16\n" \
    ".cfi_offset x29, -16\n .cfi_offset x30, -8\n" \
    "mov x29, sp\n .cfi_def_cfa_register x29\n" \
    "mov sp, x2\n" \
    "blr x1\n" \
    "mov sp, x29\n" \
    "ldp x29, x30, [sp], #16\n .cfi_def_cfa sp, 0\n .cfi_restore x29\n .cfi_restore x30\n" \
    "ret\n"
#endif

__asm__(".pushsection .text\n .balign 16\n"
        ".globl call_on_stack\n .hidden call_on_stack\n .type call_on_stack, %function\n"
        "call_on_stack:\n .cfi_startproc\n" BODY ".cfi_endproc\n"
        ".size call_on_stack, . - call_on_stack\n .popsection\n");
/* clang-format on */
