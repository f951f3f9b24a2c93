/* The phrases that an account is made of. */
#ifndef SUMMARY_WORDS_H
#define SUMMARY_WORDS_H

#include "summary/analysis.h"

struct phrase {
    char text[1024];
};

PRINTF_LIKE(1) struct phrase phrase(const char *format, ...);

/* As a JSON string, with control characters escaped. */
json_t *sentence(struct phrase words);

/* Takes `value` over, and leaves the field out if that is NULL. */
void put(json_t *object, const char *name, json_t *value);

/* These give an array of [first, last]. The second has the job's ranks that are not in `members`.
 * Members come in the order of their ranks, here and below. */
json_t *ranges_of(const struct list *members);
json_t *ranges_beside(const struct list *members, int64_t job_size);

/* "ranks 0-3, 7, 9-511" */
struct phrase name_ranges(const json_t *ranges);

/* The same; or "process 4242 on node1", for one with no rank. */
struct phrase name_members(const struct list *members);
struct phrase name_member(const struct member *member);

/* "ranks 0-15 on node1 and node2" */
struct phrase name_with_hosts(const struct list *members);

/* Adds `ranks`, `count` and `hosts`; and `processes`, for members with no rank. */
void put_members(json_t *object, const struct list *members);

/* "is", "are", or "was" and "were" if they have ended. */
const char *is_or_was(const struct list *members);

/* "0.25 s", "31 s", "12 min" */
struct phrase name_duration(int64_t duration);
struct phrase name_bytes(int64_t bytes);
struct phrase name_signal(int signal);

/* " at train.py:31", or nothing. */
struct phrase at_line(const char *file, int line);
struct phrase at_own_line(const struct stack *stack);

/* "exited with 1", "was killed by SIGKILL". `be` is "was ", "were " or "". */
struct phrase tell_ending(const struct member *member, const char *be);

/* "is in time.sleep at train.py:31", or what else is known of members that are in one place. */
struct phrase tell_place(const struct list *members);

#endif
