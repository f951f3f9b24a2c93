/* dlsym and dlopen look at their return address to see who is asking, so a hook must jump to them
 * with the caller's frame as it was. Only assembly makes sure of that.
 *
 * DEFINE_FORWARDER(name, choose) defines the function `name`, of two arguments. It calls
 * `choose(first, second, return address)`, and jumps to the function that this returns. */
#ifndef INTERCEPT_FORWARD_H
#define INTERCEPT_FORWARD_H

/* clang-format off */
#if defined(__x86_64__)
#define FORWARDER_BODY(choose) \
    "endbr64\n" \
    "mov (%rsp), %rdx\n" \
    "sub $24, %rsp\n .cfi_adjust_cfa_offset 24\n" \
    "mov %rdi, (%rsp)\n mov %rsi, 8(%rsp)\n" \
    "call " choose "\n" \
    "mov (%rsp), %rdi\n mov 8(%rsp), %rsi\n" \
    "add $24, %rsp\n .cfi_adjust_cfa_offset -24\n" \
    "jmp *%rax\n"
#elif defined(__aarch64__)
#define FORWARDER_BODY(choose) \
    "hint #34\n" /* bti c */ \
    "mov x2, x30\n" \
    "stp x0, x1, [sp, #-32]!\n .cfi_adjust_cfa_offset 32\n" \
    "str x30, [sp, #16]\n .cfi_offset x30, -16\n" \
    "bl " choose "\n" \
    "mov x16, x0\n" \
    "ldr x30, [sp, #16]\n .cfi_restore x30\n" \
    "ldp x0, x1, [sp], #32\n .cfi_adjust_cfa_offset -32\n" \
    "br x16\n"
#else
#error "libcucheck supports x86-64 and 64-bit Arm"
#endif

#define DEFINE_FORWARDER(name, choose) \
    void name(void); \
    __asm__(".pushsection .text\n .balign 16\n" \
            ".globl " #name "\n .hidden " #name "\n .type " #name ", %function\n" \
            #name ":\n .cfi_startproc\n" FORWARDER_BODY(#choose) ".cfi_endproc\n" \
            ".size " #name ", . - " #name "\n .popsection\n");
/* clang-format on */

#endif
