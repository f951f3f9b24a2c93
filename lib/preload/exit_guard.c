/* What `cucheck run` preloads into every process. It needs only libc, so that it brings no second
 * libz or libgcc_s into a program that ships its own. */
#include "dump/watch.h"

__attribute__((constructor)) static void start_up(void)
{
    guard_exit();
}
