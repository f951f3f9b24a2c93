/* Calling a function on another stack, so that an unwinder still finds its callers. */
#ifndef OS_OTHER_STACK_H
#define OS_OTHER_STACK_H

/* `top` is the stack's end, aligned to 16 bytes. */
void call_on_stack(void *data, void (*function)(void *data), void *top);

#endif
