/* Source files that are not the user's, by their paths. */
#ifndef UTIL_LIBRARY_FILES_H
#define UTIL_LIBRARY_FILES_H

#include <stdbool.h>

/* A header of C++, Thrust, CUB or the toolkit, or a file of Python or an installed package. */
bool is_library_file(const char *file);

/* Of C++, Thrust or CUB. */
bool is_in_library_header(const char *file);

/* Python's own library counts too: decorators and runners lie between a script's frames. So does
 * the code that PyTorch generates. */
bool is_in_python_package(const char *file);

/* Of the Python that torch.compile writes into its cache, wherever that is. */
bool is_inductor_file(const char *file);

/* For a Python frame. A function that was made from a string is a library's too. */
bool is_library_script(const char *file, const char *function);

#endif
