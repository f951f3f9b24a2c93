/* What taking a stack costs, beside the unwinder that it remembers. */
#include "os/clock.h"
#include "symbols/stack.h"

#include <stdio.h>
#include <unwind.h>

static _Unwind_Reason_Code go_on(struct _Unwind_Context *context, void *data)
{
    (void)context, (void)data;
    return _URC_NO_REASON;
}

__attribute__((noinline)) static void measure_at(int depth)
{
    enum { COUNT = 50000 };
    struct stack stack;
    if (depth) {
        measure_at(depth - 1);
        __asm__ volatile("");
        return;
    }
    const double start = monotonic_ms();
    for (int i = 0; i < COUNT; i++)
        _Unwind_Backtrace(go_on, NULL);
    const double middle = monotonic_ms();
    for (int i = 0; i < COUNT; i++)
        stack_capture(&stack, NULL);
    printf("A stack of %zu frames\n  %-34s %10.1f ns\n  %-34s %10.1f ns\n", stack.depth,
           "_Unwind_Backtrace, as when it is new", (middle - start) * 1e6 / COUNT, "seen before",
           (monotonic_ms() - middle) * 1e6 / COUNT);
}

int main(void)
{
    measure_at(3);
    measure_at(25);
}
