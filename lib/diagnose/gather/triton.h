/* A Triton kernel's name says nothing of its arguments, but Triton's cache has their types. */
#ifndef DIAGNOSE_GATHER_TRITON_H
#define DIAGNOSE_GATHER_TRITON_H

#include "diagnose/diagnose.h"

/* Fills in `element_sizes`, if the cache has the very code that faulted. */
void gather_from_triton(struct dump *dump, struct dump_facts *facts);

#endif
