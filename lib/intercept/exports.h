/* The functions and variables that a loaded library exports, read from its own table and with no
 * call of the loader. `library` is the start of its file's name. */
#ifndef INTERCEPT_EXPORTS_H
#define INTERCEPT_EXPORTS_H

struct export
{
    void *address; /* NULL if there is none */
    const char *name;
};

struct export find_export(const char *library, const char *symbol);

/* Makes the loader find `replacement` in place of the library's function. */
void redirect_export(const char *library, const char *symbol, void *replacement);

#endif
