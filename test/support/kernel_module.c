/* The modern fake driver's auxiliary library, which the loader searches ahead of it. With ioctl
 * defined here, the fake imports that function, as a real driver does. */
#include "support/fake_fault.h"

#include <stdarg.h>
#include <sys/ioctl.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int ioctl(int descriptor, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *const data = va_arg(arguments, void *);
    va_end(arguments);
    return fake_ioctl(descriptor, request, data);
}
