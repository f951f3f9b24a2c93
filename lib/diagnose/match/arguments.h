/* A launch's arguments: their values, and where the pointers among them lead. */
#ifndef DIAGNOSE_MATCH_ARGUMENTS_H
#define DIAGNOSE_MATCH_ARGUMENTS_H

#include "diagnose/match/signature.h"
#include "record/reading.h"

enum { WORD = 8 };

struct launch_times;

struct arguments {
    const struct record_view *view;
    uint64_t moment;
    struct signature signature;
    const struct parameters *parameters; /* NULL with the next */
    const unsigned char *bytes;          /* NULL if they are not known */
    bool is_copy;
    const struct launch_times *times; /* NULL if `moment` is known to be the launch's */
    bool is_node;
    uint64_t captured; /* as in struct run */
};

struct arguments arguments_of(const struct record_view *view, const struct run *run);

struct pointer {
    size_t number; /* of its argument, from 1; 0 if there is no such pointer */
    size_t offset; /* in the bytes of all */
    bool is_member;
    bool is_declared; /* else it may be a number that only looks like one */
    bool is_number;   /* by its type */
    struct location place;
};

/* `size` is at most a word's. */
uint64_t read_bits(const unsigned char *bytes, size_t size);

/* The word at that offset, whatever its type. */
struct pointer word_at(const struct arguments *arguments, size_t offset);

/* Goes through the words whose type allows a pointer. Start with a zeroed one. */
bool next_word(const struct arguments *arguments, struct pointer *word);

/* The same, for those that are declared as pointers or lead somewhere. */
bool next_pointer(const struct arguments *arguments, struct pointer *pointer);

/* Does it point into the range, or into an ended buffer that does? Never near null, where any small
 * number would. */
bool leads_into(const struct pointer *word, struct extent range);

/* The first that does; also one of the host pointers in a library's struct. */
struct pointer word_leading_into(const struct arguments *arguments, struct extent range);

/* The first that leads into the buffer, if any does. `arguments` may be NULL. */
struct pointer pointer_into(const struct arguments *arguments, const struct object *buffer);

/* Could a kernel not use it? More for stronger evidence: kernels often take a null on purpose. */
enum doubt { NO_DOUBT, IS_NULL, IS_STRANGE, LOOKS_BAD, IS_BAD };
enum doubt doubt_about(const struct arguments *arguments, const struct pointer *pointer);

/* The first of the most doubtful. */
struct pointer worst_pointer(const struct arguments *arguments);

#endif
