/* Which of a framework's arrays a pointer belongs to. Whether memory can fault is a matter of the
 * driver's buffers, since a cache keeps what is freed mapped. So a pointer is placed among those
 * first, and then narrowed down to an array. */
#ifndef DIAGNOSE_MATCH_ARRAYS_H
#define DIAGNOSE_MATCH_ARRAYS_H

#include "diagnose/match/owner.h"

/* These leave the place as it is if no array is known there. */
void narrow_to_array(struct owner *owner, const struct arguments *arguments);
struct location place_in_array(const struct record_view *view, struct location place);

/* The guarded buffer that a fault is in or beside; for a cache's segment, the array at that end of
 * it. `arguments` is NULL unless the launch is known. */
struct object find_guarded_owner(const struct record_view *view, struct extent fault,
                                 const struct arguments *arguments);

#endif
