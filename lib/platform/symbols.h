/* Function, file and line for an address of this process. The caller holds the library's lock. */
#ifndef PLATFORM_SYMBOLS_H
#define PLATFORM_SYMBOLS_H

#include "platform/stack.h"

#include <stdint.h>

/* Takes note of the modules that are loaded now. */
bool symbols_refresh(void);

/* Visits the functions at `address`, filling in `bare` as far as its module allows. */
bool symbols_visit(uintptr_t address, const cucheck_frame *bare, frame_visitor *visit, void *data);

#endif
