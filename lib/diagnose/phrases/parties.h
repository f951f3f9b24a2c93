/* Putting the work and the buffer of a race, or of an unwritten read, into a report's words. */
#ifndef DIAGNOSE_PHRASES_PARTIES_H
#define DIAGNOSE_PHRASES_PARTIES_H

#include "diagnose/phrases/places.h"

/* "kernel", "download", "host" */
const char *noun_of(const struct party *party);

/* Adds a note with its stack. Returns words for it, such as "the upload at solver.cu:71". */
struct phrase note_party(cucheck_report *report, const struct record_view *view, const char *label,
                         const struct party *party, bool has_thread);

void name_kernel_of(cucheck_report *report, const struct record *record, const struct party *party);

struct object object_named(const struct buffer_name *name);

/* Did Python queue it? */
bool is_from_script(const struct record *record, const struct party *party);

#endif
