#ifndef INTERCEPT_IMPORTS_H
#define INTERCEPT_IMPORTS_H

/* Makes the loaded modules call `replacement` where they import the function `name`, as if it had
 * been preloaded. The driver's own libraries are left alone. */
void redirect_imports(const char *name, void *replacement);

#endif
