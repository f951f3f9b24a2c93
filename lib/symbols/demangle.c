#include "symbols/demangle.h"

#include "util/text.h"

#include <stdlib.h>

/* The C++ ABI's own demangler; cxxabi.h is not a C header. */
char *abi_demangle(const char *mangled, char *buffer, size_t *size,
                   int *status) __asm__("__cxa_demangle");

const char *demangle(const char *symbol, char *buffer, size_t size)
{
    char *const readable =
        starts_with(symbol, "_Z") ? abi_demangle(symbol, NULL, NULL, NULL) : NULL;
    format_into(buffer, size, "%s", readable ? readable : symbol);
    char *const suffix = readable ? strstr(buffer, " [clone ") : strchr(buffer, '.');
    if (suffix && suffix != buffer)
        *suffix = '\0';
    free(readable);
    return buffer;
}
