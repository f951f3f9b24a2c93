/* Notes on where a buffer came from and went, and advice on a pointer. */
#ifndef DIAGNOSE_PHRASES_BUFFERS_H
#define DIAGNOSE_PHRASES_BUFFERS_H

#include "diagnose/match/owner.h"
#include "diagnose/phrases/places.h"

/* With only the first frames of its stack. */
void note_briefly(cucheck_report *report, const char *label, const char *text,
                  struct saved_stack stack);

/* Adds where its buffer was made, and where that had ended; or, for a null pointer, where an
 * allocation failed. */
void note_history(cucheck_report *report, const struct record *record, const struct location *place,
                  uint64_t moment);
void note_life(cucheck_report *report, const struct record *record, const struct object *object);

/* For an address in no buffer: a hint at one that it may have overshot. */
void suggest_buffer_below(cucheck_report *report, const struct record *record, uint64_t address,
                          uint64_t moment);

/* Adds what to do about a pointer that is null, freed, unknown or the host's. */
void advise_on_pointer(cucheck_report *report, const struct record *record,
                       const struct location *place, uint64_t moment);

/* For a read through that word, if it is a host pointer in a struct. */
void suggest_pointer_mode(cucheck_report *report, const struct pointer *word,
                          const struct location *place);

/* Adds a hint, and returns true, if a caching allocator made the buffer, and its arrays are not
 * followed. */
bool warn_of_cache(cucheck_report *report, const struct record *record, uint32_t site);
void warn_if_segment(cucheck_report *report, const struct record *record,
                     const struct object *buffer);

/* Adds a hint if a graph's kernel has an array that was freed after the capture. */
void suggest_stale_capture(cucheck_report *report, const struct arguments *arguments);

/* For a pointer whose buffer is not certain: a hint, and notes, on those that it may belong to. */
void explain_owner_doubt(cucheck_report *report, const struct record *record, const char *pointer,
                         const struct owner *owner);

/* If buffers from several lines have had that one's place since that moment, it notes each as
 * possible, and returns true. */
bool note_users_of_place(cucheck_report *report, const struct record *record,
                         const struct object *latest, uint64_t since);

#endif
