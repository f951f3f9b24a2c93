/* Opening files for libdw. Left to itself it keeps their descriptors, which children inherit and
 * the program may close and reuse; and it would ask debuginfod, over the network. */
#ifndef SYMBOLS_DEBUG_FILES_H
#define SYMBOLS_DEBUG_FILES_H

#include <elfutils/libdwfl.h>

extern const Dwfl_Callbacks mapped_files;

/* dwfl_module_getdwarf, with the file that dwz shares between modules. */
Dwarf *module_dwarf(Dwfl_Module *module, Dwarf_Addr *bias);

#endif
