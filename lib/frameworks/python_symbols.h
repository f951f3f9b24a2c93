/* Python's functions and objects are found in the running interpreter, so that nothing links it. */
#ifndef FRAMEWORKS_PYTHON_SYMBOLS_H
#define FRAMEWORKS_PYTHON_SYMBOLS_H

#include <dlfcn.h>

/* Sets that member of the file's own `python`, and yields it: NULL if there is no such symbol. */
#define FIND(member, name) \
    (python.member = __extension__(__typeof__(python.member)) dlsym(RTLD_DEFAULT, name))

#endif
