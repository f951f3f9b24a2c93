/* The words of a pasted line. */
#ifndef EXPLAIN_WORDS_H
#define EXPLAIN_WORDS_H

#include <cucheck.h>

#include <stdbool.h>

enum { WORD_SIZE = 80 };

struct word {
    const char *start;
    const char *end; /* start a walk by setting this to the line */
    char text[WORD_SIZE];
};

bool next_word(struct word *word);

bool parse_code(const char *word, int base, int *code);

/* The library that a word names, or whose function it is. */
cucheck_library library_in(const char *word);

/* "error", "returned", "cudaError_t" */
bool announces_code(const char *word);

/* What follows the first mention of CUDA, outside any path; or "". */
const char *find_mention(const char *line);

struct subject {
    /* The library whose failure the line is about: it has "CUDA error", or a function's name, where
     * a mere "CUDA" could be anything's. */
    cucheck_library library;
    const char *from; /* from here on, a number may be that failure's */
    bool is_start;    /* the failure is of cuInit, or of another call that starts CUDA */
};

struct subject find_subject(const char *line);

static inline bool is_of_cuda(cucheck_library library)
{
    return library != CUCHECK_LIB_INVALID && library != CUCHECK_LIB_NVML;
}

#endif
